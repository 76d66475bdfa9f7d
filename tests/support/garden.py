"""A garden centre's SQL schema, with a table of each kind that an import tells apart."""

from tests.importers.support import imported

SCHEMA = """
create table counties (id int primary key, name text not null);
create table habits (id int primary key, name text not null);
create table tongues (id int primary key, name text not null);
create table breeders (id int primary key, first_name text not null, last_name text not null);
create table premises (
  id int primary key, street text not null, town text not null, postcode text,
  county_id int not null references counties);
create table buyers (
  id int primary key, name text not null, email text not null unique, phone text, joined date,
  premises_id int not null references premises);
create table growers (
  id int primary key, name text not null, rating float, premises_id int references premises);
create table plants (id int primary key, name text not null, price numeric(8, 2) not null);
create table plant_habits (
  plant_id int references plants, habit_id int references habits, primary key (plant_id, habit_id));
create table plant_breeders (
  plant_id int references plants, breeder_id int references breeders,
  primary key (plant_id, breeder_id));
create table blurbs (
  id int primary key, plant_id int not null references plants, body text, checked date not null,
  tongue_id int not null references tongues, unique (plant_id, tongue_id));
create table sales (
  id int primary key, buyer_id int references buyers, sold_at timestamp not null,
  sent_at timestamp);
create table sale_rows (
  plant_id int not null references plants, sale_id int not null references sales,
  amount int not null, created_at timestamp not null, primary key (sale_id, plant_id));
create table plant_notes (
  id int primary key, plant_id int not null references plants, body text,
  created_at timestamp not null);
"""
ROWS = f"""
insert into buyers (id) values {", ".join(f"({n})" for n in range(1, 121))};
insert into plants (id) values (1), (2), (3);
insert into sales (id, buyer_id) values {", ".join(f"({n}, {n % 120 + 1})" for n in range(1, 601))};
insert into sale_rows (sale_id, plant_id) values (1, 1), (1, 2), (1, 3), (2, 1);
"""


def garden(rows=False):
    return imported(SCHEMA + ROWS if rows else SCHEMA).design
