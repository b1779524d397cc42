CREATE TABLE teams (id INT PRIMARY KEY, name VARCHAR(20) NOT NULL, city VARCHAR(20));
CREATE TABLE players (
  id INT PRIMARY KEY,
  team INT REFERENCES teams (id),
  shirt INT UNIQUE,
  goals INT,
  fee DECIMAL(7,2),
  rating DOUBLE
);
CREATE TABLE t (a INT, b INT, s STRING);
CREATE TABLE u (a INT, c INT);
