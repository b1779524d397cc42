CREATE TABLE customers (id INT PRIMARY KEY, vip BOOLEAN);
CREATE TABLE orders (id INT PRIMARY KEY, customer INT REFERENCES customers (id));
