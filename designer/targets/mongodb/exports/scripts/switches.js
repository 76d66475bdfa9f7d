const GOES_AHEAD = process.env.NESTWISE_FORCE === "1";
const IS_DRY_RUN = !["", "0"].includes(process.env.NESTWISE_DRY_RUN ?? "");
