-- A schema that grows as migrations make it, with `backticks` and AUTO_INCREMENT in a comment.
CREATE SCHEMA auth;
CREATE SCHEMA old_shop;
CREATE TYPE auth.stage AS ENUM ('asked', 'granted');
CREATE TYPE stage AS ENUM ('new', 'it''s paid');
CREATE TYPE unused AS ENUM ();
CREATE DOMAIN mail AS varchar(190) NOT NULL;
CREATE TABLE auth.logins (id uuid PRIMARY KEY, stage auth.stage, secret text);
CREATE TABLE members (
  nr serial, login uuid REFERENCES auth.logins MATCH FULL ON UPDATE CASCADE ON DELETE SET NULL,
  email mail UNIQUE, nick text UNIQUE, key text, gone unused, "Odd; name" int NOT NULL DEFAULT 0,
  size text CHECK (size IN ('S', 'M')), PRIMARY KEY (nr)
);
CREATE TABLE old_shop.purchases (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  buyer int NOT NULL REFERENCES members ON DELETE CASCADE, stage stage NOT NULL, past stage[],
  total numeric(8, 2), twice numeric GENERATED ALWAYS AS (total * 2) STORED
);
INSERT INTO members (email, key) VALUES ('a\', E'x\n\\.\nDROP TABLE members;'), ('b', 'ENGINE=InnoDB');
INSERT INTO old_shop.purchases (buyer, stage) VALUES (1, 'new'), (1, 'new'), (2, 'new');

ALTER SCHEMA old_shop RENAME TO shop;
ALTER TABLE shop.purchases RENAME TO orders;
ALTER TABLE shop.orders SET SCHEMA public;
ALTER TYPE stage ADD VALUE 'draft' BEFORE 'new';
ALTER TYPE stage RENAME VALUE 'new' TO 'placed';
DROP TYPE unused CASCADE;
ALTER TABLE members DROP CONSTRAINT members_size_check, DROP CONSTRAINT "members_nick_key",
  ADD COLUMN IF NOT EXISTS key int NOT NULL, ALTER COLUMN key SET STATISTICS 10;
ALTER TABLE members RENAME nr TO number;
ALTER TABLE IF EXISTS later RENAME TO never;

CREATE TABLE later (
  order_ref bigint REFERENCES orders, line int, label text, PRIMARY KEY (order_ref, line)
);
CREATE TABLE shipments_that_have_a_remarkably_long_name_for_a_table (
  id int PRIMARY KEY, the_order_that_this_shipment_belongs_to bigint REFERENCES orders, line int,
  FOREIGN KEY (the_order_that_this_shipment_belongs_to, line) REFERENCES later ON DELETE CASCADE
);
ALTER TABLE shipments_that_have_a_remarkably_long_name_for_a_table
  DROP CONSTRAINT shipments_that_have_a_remarka_the_order_that_this_shipment_fkey;
CREATE TABLE labels (code text NOT NULL, title text, lang text);
CREATE UNIQUE INDEX labels_code ON labels (code) INCLUDE (title);
ALTER TABLE labels ADD CONSTRAINT labels_pkey PRIMARY KEY USING INDEX labels_code;
CREATE UNIQUE INDEX ON labels (title, lang);
CREATE UNIQUE INDEX ON labels (title);
CREATE UNIQUE INDEX some_labels ON labels (lang) WHERE title > 'a';
DROP INDEX labels_title_idx, some_labels;
CREATE TABLE member_labels (
  member int REFERENCES members ON DELETE CASCADE, label text REFERENCES labels ON DELETE CASCADE,
  created_at timestamptz NOT NULL DEFAULT now(), PRIMARY KEY (member, label)
);
CREATE TABLE retired_labels (LIKE labels INCLUDING ALL, why text);
CREATE TABLE label_backup AS SELECT code, title FROM labels;

CREATE TABLE zones (id int PRIMARY KEY);
ALTER TABLE members ADD zone int REFERENCES zones;
DROP TABLE zones CASCADE;
CREATE TABLE zones (id int PRIMARY KEY, name text);
ALTER TABLE zones ADD PRIMARY KEY (id, name), DROP CONSTRAINT zones_pkey;
ALTER TABLE zones DROP CONSTRAINT zones_pkey;

CREATE TABLE events (id int, day date, who int REFERENCES members, PRIMARY KEY (id, day))
  PARTITION BY RANGE (day);
CREATE TABLE events_2024 PARTITION OF events FOR VALUES FROM ('2024-01-01') TO ('2025-01-01');
CREATE TABLE events_2025 PARTITION OF events FOR VALUES FROM ('2025-01-01') TO ('2026-01-01');
INSERT INTO events VALUES (9, '2024-05-01', 1);
TRUNCATE events;
INSERT INTO events VALUES (1, '2024-05-01', 1), (2, '2025-05-01', NULL);
CREATE TABLE things (id int PRIMARY KEY, old text);
CREATE TABLE tools (weight real NOT NULL) INHERITS (things);
CREATE TABLE gifts () INHERITS (things);
CREATE TABLE toys_2 () INHERITS (things);
ALTER TABLE toys_2 ADD key text, ADD age int;
ALTER TABLE toys_2 DROP key;
ALTER TABLE things ADD COLUMN made date NOT NULL, DROP COLUMN old;

CREATE TEMP TABLE labels (scratch int);
DROP TABLE labels;
DO $$ BEGIN
  CREATE TYPE stage AS ENUM ('other');
EXCEPTION WHEN duplicate_object THEN NULL; END $$;
DO $body$ BEGIN
  IF EXISTS (SELECT FROM pg_tables WHERE tablename = 'later') THEN
    ALTER TABLE later DROP COLUMN label;
    EXECUTE 'ALTER TABLE later ADD COLUMN note text NOT NULL';
  END IF;
END $body$;
SET search_path TO shop, public;
CREATE TABLE tills (id int PRIMARY KEY, keeper int UNIQUE NOT NULL REFERENCES members);
RESET search_path;
CREATE VIEW buyers AS SELECT buyer FROM orders;
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$;
CREATE TRIGGER touched BEFORE UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION touch();
ALTER TABLE orders ENABLE ROW LEVEL SECURITY, REPLICA IDENTITY FULL;
CREATE POLICY own ON orders USING (true);
GRANT SELECT ON orders TO PUBLIC;
