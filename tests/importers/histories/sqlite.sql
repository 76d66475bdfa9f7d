-- A schema that grows as migrations make it.
CREATE TABLE members (
  nr INTEGER PRIMARY KEY, email NVARCHAR(190) NOT NULL UNIQUE ON CONFLICT REPLACE, loose,
  [odd; name] BIT NOT NULL DEFAULT 0, `key` TEXT, photo BLOB
);
CREATE TABLE purchases (
  id INTEGER PRIMARY KEY, total REAL, twice REAL GENERATED ALWAYS AS (total * 2),
  buyer NOT NULL REFERENCES members ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
  helper INTEGER CONSTRAINT helps REFERENCES MEMBERS (nr) ON UPDATE CASCADE ON DELETE SET NULL
);
CREATE TRIGGER tidy DELETE ON members
BEGIN
  UPDATE purchases SET total = CASE WHEN total THEN 0 END WHERE helper = OLD.nr;
END
;
INSERT INTO members (email, `key`, photo) VALUES ('a\', 'x);
DROP TABLE members;', x'00ff'), ('b', 'ENGINE=InnoDB', NULL);
INSERT INTO purchases (buyer, helper) VALUES (1, NULL), (1, 2), (2, NULL);
ALTER TABLE purchases RENAME TO orders;
ALTER TABLE members RENAME COLUMN loose TO anything;
ALTER TABLE members DROP COLUMN photo;
ALTER TABLE members ADD born DATETIME;

CREATE TABLE labels (code TEXT PRIMARY KEY, title TEXT, lang TEXT UNIQUE) WITHOUT ROWID;
CREATE TABLE member_labels (
  member INTEGER REFERENCES members ON DELETE CASCADE, label TEXT REFERENCES labels ON DELETE CASCADE,
  PRIMARY KEY (member, label)
);
CREATE TABLE new_labels (code TEXT PRIMARY KEY, title TEXT NOT NULL, lang TEXT) STRICT;
INSERT INTO new_labels SELECT * FROM labels;
DROP TABLE labels;
ALTER TABLE new_labels RENAME TO labels;
CREATE UNIQUE INDEX titles ON labels (title COLLATE NOCASE DESC, lang);
CREATE UNIQUE INDEX IF NOT EXISTS titles ON labels (title);
CREATE UNIQUE INDEX langs ON labels (lang);
DROP INDEX langs;
CREATE TABLE IF NOT EXISTS LABELS (other);
CREATE TABLE lines (of_order INTEGER NOT NULL REFERENCES orders, n INT, PRIMARY KEY (of_order, n));
CREATE TABLE parcels (
  id INTEGER PRIMARY KEY AUTOINCREMENT, of_order INT, n INT,
  FOREIGN KEY (of_order, n) REFERENCES lines ON DELETE RESTRICT
);

CREATE VIRTUAL TABLE search USING fts5(body);
CREATE VIRTUAL TABLE old_search USING fts4(body);
CREATE VIRTUAL TABLE places USING rtree(id, x0, x1);
CREATE TABLE search_history (id INTEGER PRIMARY KEY, words TEXT);
INSERT INTO search VALUES ('some words');
CREATE VIEW buyers AS SELECT buyer FROM orders;
ANALYZE;
