CREATE TABLE sales (id BIGINT, day INT, shop INT, buyer INT, item INT, amount INT, price DECIMAL(7,2));
CREATE TABLE days (id INT PRIMARY KEY, on_date DATE, weekday STRING);
CREATE TABLE shops (id INT, town STRING, size INT);
CREATE TABLE buyers (id INT, name STRING, zip STRING);
CREATE TABLE items (id INT, brand STRING, colour STRING);
CREATE TABLE refunds (sale BIGINT, reason STRING);
