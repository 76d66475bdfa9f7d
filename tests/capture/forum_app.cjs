// A small Mongoose application under load: node forum_app.cjs URI CLIENTS REQUESTS SEED
// It prints "ready" once its data is there, starts on a line of input, and then prints how often
// it served each kind of request.
const mongoose = require("mongoose");
const { once } = require("node:events");

const [uri, clients, requests, seed] = process.argv.slice(2);
const ref = (name) => ({ type: mongoose.Schema.Types.ObjectId, ref: name, index: true });
const User = mongoose.model("User", new mongoose.Schema({ name: String, email: String }));
const Tag = mongoose.model("Tag", new mongoose.Schema({ label: String }));
const Comment = mongoose.model(
  "Comment",
  new mongoose.Schema({ text: String, createdAt: Date, post: ref("Post"), author: ref("User") }),
);
const postSchema = new mongoose.Schema({
  title: String,
  slug: String,
  status: String,
  createdAt: Date,
  commentCount: Number,
  author: ref("User"),
  tags: [ref("Tag")],
});
postSchema.virtual("comments", { ref: "Comment", localField: "_id", foreignField: "post" });
const Post = mongoose.model("Post", postSchema);

let state = Number(seed);
const below = (count) => Math.floor(((state = (state * 48271) % 2147483647) / 2147483647) * count);
const any = (list) => list[below(list.length)];
const make = (count, one) => Array.from({ length: count }, (_, number) => one(number));

async function main() {
  await mongoose.connect(uri, { autoIndex: false, autoCreate: false, minPoolSize: 4 });
  const users = await User.insertMany(make(30, (n) => ({ name: `u${n}`, email: `u${n}@x.org` })));
  const tags = await Tag.insertMany(make(12, (n) => ({ label: `t${n}` })));
  const posts = await Post.insertMany(
    make(40, (n) => ({
      title: `p${n}`,
      slug: `p${n}`,
      status: n % 5 ? "published" : "draft",
      createdAt: new Date(1e12 + n * 1e7),
      commentCount: 0,
      author: any(users),
      tags: [tags[n % 12], tags[(n + 5) % 12]],
    })),
  );
  const comment = (post) => ({ text: "c", createdAt: new Date(), post, author: any(users) });
  await Comment.insertMany(make(160, (n) => comment(posts[n % 40])));

  const newest = { sort: { createdAt: -1 }, limit: 3 };
  const served = {
    showPost: () =>
      Post.findOne({ slug: any(posts).slug })
        .populate("author", "name")
        .populate("tags")
        .populate({ path: "comments", options: newest, populate: { path: "author", select: "name" } }),
    async frontPage() {
      const found = await Post.find({ status: "published" }, null, newest).populate("author", "name");
      await Promise.all(found.map((post) => Comment.countDocuments({ post: post._id })));
    },
    showUser: () => User.findById(any(users)._id),
    async commentsOfPost() {
      for (const one of await Comment.find({ post: any(posts)._id }).limit(4)) {
        await User.findById(one.author);
      }
    },
    async addComment() {
      const { post } = await Comment.create(comment(any(posts)._id));
      await Post.updateOne({ _id: post }, { $inc: { commentCount: 1 } });
    },
    tagPost: () => Post.updateOne({ _id: any(posts)._id }, { $addToSet: { tags: any(tags)._id } }),
  };
  const mix = { showPost: 5, frontPage: 2, showUser: 3, commentsOfPost: 2, addComment: 2, tagPost: 1 };
  const kinds = Object.entries(mix).flatMap(([name, weight]) => make(weight, () => name));

  console.log("ready");
  await once(process.stdin, "data");
  const counts = {};
  let left = Number(requests);
  async function client() {
    while (left-- > 0) {
      const kind = any(kinds);
      counts[kind] = (counts[kind] ?? 0) + 1;
      await served[kind]();
    }
  }
  await Promise.all(make(Number(clients), client));
  console.log(JSON.stringify(counts));
  await mongoose.disconnect();
  process.stdin.destroy();
}

main();
