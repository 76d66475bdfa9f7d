# A schema that grows as migrations make it. It isn't for PostgreSQL: no jsonb, no ::casts.
CREATE TABLE members (
  nr SERIAL, email varchar(190) NOT NULL, nick varchar(20), `key` text, `odd; name` int,
  stage enum('new', 'it''s paid') NOT NULL DEFAULT 'new', likes set('a', 'b'), photo blob,
  PRIMARY KEY (nr), KEY (nick), UNIQUE (nick), CONSTRAINT one_mail UNIQUE KEY by_mail (email)
) ENGINE=InnoDB COMMENT 'Who; really';
CREATE TABLE purchases (
  id int AUTO_INCREMENT KEY, buyer bigint unsigned NOT NULL, helper bigint unsigned,
  total decimal(8, 2), twice decimal(9, 2) AS (total * 2) VIRTUAL, size char(1),
  changed timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP,
  FOREIGN KEY (buyer) REFERENCES members (nr) ON DELETE CASCADE ON UPDATE RESTRICT,
  FOREIGN KEY (helper) REFERENCES members (nr),
  CONSTRAINT sizes CHECK (size IN ('S', 'M'))
);
INSERT INTO members (email, `key`, photo) VALUES ('a\'s', 'x);\nDROP TABLE members;', 0xff00275c),
  ("b", 'from stdin; $$', NULL);
INSERT INTO purchases (buyer) VALUES (1), (1), (2);
INSERT INTO purchases SET buyer = 2, total = 1;

RENAME TABLE purchases TO orders;
ALTER TABLE orders DROP FOREIGN KEY orders_ibfk_2, DROP CONSTRAINT sizes, ALGORITHM = COPY;
ALTER TABLE orders ADD CONSTRAINT helps FOREIGN KEY (helper) REFERENCES members (nr) ON DELETE SET NULL;
ALTER TABLE members DROP INDEX `nick_2`, DROP KEY nr, CHANGE `key` secret varchar(50) NOT NULL AFTER nr,
  MODIFY stage enum('new', 'it''s paid', 'gone'), ADD COLUMN IF NOT EXISTS nick int NOT NULL,
  ADD (born date, died date NOT NULL DEFAULT '2100-01-01'), CONVERT TO CHARACTER SET utf8mb4;
ALTER TABLE members RENAME INDEX by_mail TO mail, RENAME COLUMN nick TO alias;

CREATE TABLE cards (
  id int PRIMARY KEY, holder bigint unsigned NOT NULL, UNIQUE KEY holds (holder),
  CONSTRAINT holds FOREIGN KEY (holder) REFERENCES members (nr)
);
ALTER TABLE cards DROP FOREIGN KEY holds;
CREATE TABLE labels (code varchar(9), lang char(2), title varchar(99), PRIMARY KEY (code, lang));
ALTER TABLE labels ADD PRIMARY KEY USING BTREE (code), DROP PRIMARY KEY;
CREATE UNIQUE INDEX titles ON labels (title(20), lang);
CREATE FULLTEXT INDEX words ON labels (title);
CREATE TABLE retired_labels LIKE labels;
DROP INDEX titles ON labels;
CREATE TABLE member_labels (
  member bigint unsigned, label varchar(9), PRIMARY KEY (member, label),
  FOREIGN KEY (member) REFERENCES members (nr) ON DELETE CASCADE,
  FOREIGN KEY (label) REFERENCES labels (code) ON DELETE CASCADE
);
CREATE TABLE `lines` (
  of_order int NOT NULL, n int NOT NULL, PRIMARY KEY (of_order, n),
  FOREIGN KEY (of_order) REFERENCES orders (id) ON DELETE NO ACTION
);
CREATE TABLE events (id int NOT NULL, day date) PARTITION BY HASH (id) PARTITIONS 2;
CREATE TABLE zones (id int);
CREATE OR REPLACE TABLE zones (code char(2) PRIMARY KEY);
CREATE TEMPORARY TABLE zones (scratch int);
DROP TEMPORARY TABLE zones;
CREATE VIEW buyers AS SELECT buyer FROM orders;
DELIMITER $$
CREATE TRIGGER touched BEFORE UPDATE ON orders FOR EACH ROW BEGIN
  IF NEW.total < 0 THEN SET NEW.total = 0; END IF;
  INSERT INTO events VALUES (1, NULL);
END$$
DELIMITER ;
