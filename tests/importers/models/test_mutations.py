"""Whatever stands in a model's place, the import gives a design or a message."""

import re
from contextlib import suppress
from random import Random

import pytest

from designer.advice import advise
from designer.errors import InputError
from designer.examples import load_example
from designer.exports import Export
from tests.importers.models.test_mongoose import NEST, START
from tests.importers.models.test_prisma import DOCUMENTS, SOURCE, TABLES
from tests.importers.support import imported
from tests.importers.test_scripts import RIDERS, WHOLE

MONGOOSE = """const kinds = ['a', 'b'].map((one) => one.toUpperCase()), [first] = kinds;
const part = new Schema({n: {type: Number, min: 1, max: 9, default: 2, enum: [2]}}, {_id: false});
const s = new Schema({
  kind: {type: String, enum: kinds, default: first, match: /a/, validate: (v) => v.length < 9},
  owner: {type: Id, ref: 'Thing', unique: true, index: {sparse: true}}, part, parts: [part],
  all: {type: [Id], ref: 'Thing'}, at: {type: Date, expires: '1d'}, by: {type: Map, of: part},
}, {timestamps: {createdAt: 'made'}, discriminatorKey: 'kind', collection: 'things', capped: 9,
  shardKey: {at: 1}, timeseries: {timeField: 'at'}, versionKey: 'v', expires: 5});
s.index({owner: 1, 'part.n': -1}, {unique: true, partialFilterExpression: {kind: 'A'}});
s.index({kind: 'text'}, {weights: {kind: 2}}); s.path('at').required(true); s.remove('by');
s.virtual('own', {ref: 'Thing', localField: '_id', foreignField: 'owner'});
for (const name of kinds) s.add({[name]: String}, 'more.');
mongoose.model('Thing', s, 'things').discriminator('A', new Schema({x: Buffer}), 'A');"""
ODD = [
    "null", "undefined", "[]", "{}", "x", "x()", "''", "'a.b'", "'$'", "-1", "1e999", "NaN", "true",
    "[[]]", "[{}]", "[null]", "{type: {}}", "/(/", "() => {}", "s", "[s]", "String", "0.5", "'_id'",
    "{a: [1]}", "class {}", '"\\ud800"', f"'{'n' * 300}'", "Thing", "Shop", "id", '""', "7",
]  # fmt: skip
_VALUE = re.compile(r"'[^'\n]*'|\"[^\"\n]*\"|\{[^{}]*\}|\[[^\[\]]*\]|[\w.]+")


def texts():
    export = Export(advise(load_example("shop"), "mongodb"))
    return [
        START + MONGOOSE,
        NEST,
        SOURCE % "mysql" + TABLES,
        SOURCE % "mongodb" + DOCUMENTS,
        f"{RIDERS} db.riders.createIndexes({WHOLE})",
        export.files["models/mongoose.mjs"].text(),
    ]


def check_mutation(text, seed):
    random = Random(seed)
    found = random.choice(list(_VALUE.finditer(text, random.randrange(len(text) - 20))))
    with suppress(InputError):
        result = imported(text[: found.start()] + random.choice(ODD) + text[found.end() :])
        assert result.design.entities


@pytest.mark.slow
def test_odd_values_anywhere():
    for text in texts():
        for seed in range(60):
            check_mutation(text, seed)
