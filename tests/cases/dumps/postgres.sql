--
-- PostgreSQL database dump
--

\restrict key

-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: old; Type: SCHEMA; Schema: -; Owner: postgres
--

CREATE SCHEMA old;


ALTER SCHEMA old OWNER TO postgres;

--
-- Name: btree_gist; Type: EXTENSION; Schema: -; Owner: -
--

CREATE EXTENSION IF NOT EXISTS btree_gist WITH SCHEMA public;


--
-- Name: EXTENSION btree_gist; Type: COMMENT; Schema: -; Owner: 
--

COMMENT ON EXTENSION btree_gist IS 'support for indexing common datatypes in GiST';


--
-- Name: citext; Type: EXTENSION; Schema: -; Owner: -
--

CREATE EXTENSION IF NOT EXISTS citext WITH SCHEMA public;


--
-- Name: EXTENSION citext; Type: COMMENT; Schema: -; Owner: 
--

COMMENT ON EXTENSION citext IS 'data type for case-insensitive character strings';


--
-- Name: mood; Type: TYPE; Schema: public; Owner: postgres
--

CREATE TYPE public.mood AS ENUM (
    'sad',
    'it''s ok'
);


ALTER TYPE public.mood OWNER TO postgres;

--
-- Name: posint; Type: DOMAIN; Schema: public; Owner: postgres
--

CREATE DOMAIN public.posint AS integer NOT NULL
	CONSTRAINT posint_check CHECK ((VALUE > 0));


ALTER DOMAIN public.posint OWNER TO postgres;

--
-- Name: pt; Type: TYPE; Schema: public; Owner: postgres
--

CREATE TYPE public.pt AS (
	x integer,
	y integer
);


ALTER TYPE public.pt OWNER TO postgres;

--
-- Name: f(); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.f() RETURNS trigger
    LANGUAGE plpgsql
    AS $_$ BEGIN RAISE NOTICE 'a $$ b'; RETURN NEW; END $_$;


ALTER FUNCTION public.f() OWNER TO postgres;

--
-- Name: g(integer); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.g(a integer) RETURNS integer
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT 1;
 SELECT
         CASE
             WHEN (a > 0) THEN 1
             ELSE NULL::integer
         END AS "case";
END;


ALTER FUNCTION public.g(a integer) OWNER TO postgres;

--
-- Name: p(); Type: PROCEDURE; Schema: public; Owner: postgres
--

CREATE PROCEDURE public.p()
    LANGUAGE sql
    AS $$select 1$$;


ALTER PROCEDURE public.p() OWNER TO postgres;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: users; Type: TABLE; Schema: old; Owner: postgres
--

CREATE TABLE old.users (
    id integer NOT NULL
);


ALTER TABLE old.users OWNER TO postgres;

--
-- Name: users; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.users (
    id integer NOT NULL,
    email text NOT NULL,
    status character varying(10) DEFAULT 'new'::character varying NOT NULL,
    age integer,
    deleted boolean,
    nick text,
    born date,
    CONSTRAINT users_age_check CHECK (((age >= 0) AND (age <= 150))),
    CONSTRAINT users_born_check CHECK ((born > '1900-01-01'::date)),
    CONSTRAINT users_email_check CHECK ((email ~* '^.+@.+$'::text)),
    CONSTRAINT users_nick_check CHECK ((length(nick) > 2)),
    CONSTRAINT users_status_check CHECK (((status)::text = ANY ((ARRAY['new'::character varying, 'paid'::character varying])::text[])))
)
WITH (fillfactor='70');
ALTER TABLE ONLY public.users ALTER COLUMN email SET STATISTICS 5;
ALTER TABLE ONLY public.users ALTER COLUMN email SET STORAGE MAIN;

ALTER TABLE ONLY public.users REPLICA IDENTITY FULL;


ALTER TABLE public.users OWNER TO postgres;

--
-- Name: adults; Type: VIEW; Schema: public; Owner: postgres
--

CREATE VIEW public.adults AS
 SELECT users.id,
    users.status
   FROM public.users
  WHERE (users.age >= 18);


ALTER TABLE public.adults OWNER TO postgres;

--
-- Name: ev; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.ev (
    id integer NOT NULL,
    d date NOT NULL
)
PARTITION BY RANGE (d);


ALTER TABLE public.ev OWNER TO postgres;

--
-- Name: ev1; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.ev1 (
    id integer NOT NULL,
    d date NOT NULL
);


ALTER TABLE public.ev1 OWNER TO postgres;

--
-- Name: par; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.par (
    id integer NOT NULL,
    CONSTRAINT par_id_check CHECK ((id > 0)) NO INHERIT
);


ALTER TABLE public.par OWNER TO postgres;

--
-- Name: kid; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.kid (
    x integer
)
INHERITS (public.par);


ALTER TABLE public.kid OWNER TO postgres;

--
-- Name: lines; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.lines (
    id integer,
    uid integer NOT NULL,
    qty integer,
    price numeric(8,2),
    total numeric(18,2) GENERATED ALWAYS AS (((qty)::numeric * price)) STORED,
    half integer,
    oldid integer,
    during int4range,
    CONSTRAINT lines_half_check CHECK (((half / 2) > 0)),
    CONSTRAINT lines_qty_check CHECK ((qty <> 0))
);


ALTER TABLE public.lines OWNER TO postgres;

--
-- Name: mv; Type: MATERIALIZED VIEW; Schema: public; Owner: postgres
--

CREATE MATERIALIZED VIEW public.mv AS
 SELECT users.status,
    count(*) AS count
   FROM public.users
  GROUP BY users.status
  WITH NO DATA;


ALTER TABLE public.mv OWNER TO postgres;

--
-- Name: nothing; Type: TABLE; Schema: public; Owner: postgres
--

CREATE UNLOGGED TABLE public.nothing (
);


ALTER TABLE public.nothing OWNER TO postgres;

--
-- Name: odd; Type: VIEW; Schema: public; Owner: postgres
--

CREATE VIEW public.odd AS
 SELECT DISTINCT ON (users.age) (users.id)::text AS id
   FROM public.users;


ALTER TABLE public.odd OWNER TO postgres;

--
-- Name: types; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.types (
    a smallint,
    b integer,
    c bigint,
    d numeric,
    e numeric(10,2),
    f numeric(50,10),
    g real,
    h double precision,
    i money,
    j character(3),
    k character varying,
    l character varying(4),
    m text COLLATE pg_catalog."C",
    n bytea,
    o timestamp without time zone,
    p timestamp(3) with time zone,
    q date,
    r time without time zone,
    s time with time zone,
    t interval,
    u boolean,
    v uuid,
    w json,
    x jsonb,
    y integer[],
    z text[],
    aa inet,
    ab bit(1),
    ac bit(8),
    ad bit varying,
    ae xml,
    af public.mood,
    ag public.pt,
    ah public.posint,
    ai public.citext,
    aj tsvector,
    ak int4range,
    al oid,
    am "char",
    an point,
    ao integer NOT NULL,
    ap bigint NOT NULL,
    aq numeric(3,-2),
    ar name,
    "Quoted Name" integer,
    at interval day to second,
    "order" integer
);


ALTER TABLE public.types OWNER TO postgres;

--
-- Name: TABLE types; Type: COMMENT; Schema: public; Owner: postgres
--

COMMENT ON TABLE public.types IS 'ends in \';


--
-- Name: COLUMN types.a; Type: COMMENT; Schema: public; Owner: postgres
--

COMMENT ON COLUMN public.types.a IS 'it''s; "x';


--
-- Name: types_ao_seq; Type: SEQUENCE; Schema: public; Owner: postgres
--

CREATE SEQUENCE public.types_ao_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER TABLE public.types_ao_seq OWNER TO postgres;

--
-- Name: types_ao_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: postgres
--

ALTER SEQUENCE public.types_ao_seq OWNED BY public.types.ao;


--
-- Name: types_ap_seq; Type: SEQUENCE; Schema: public; Owner: postgres
--

CREATE SEQUENCE public.types_ap_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER TABLE public.types_ap_seq OWNER TO postgres;

--
-- Name: types_ap_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: postgres
--

ALTER SEQUENCE public.types_ap_seq OWNED BY public.types.ap;


--
-- Name: users_id_seq; Type: SEQUENCE; Schema: public; Owner: postgres
--

ALTER TABLE public.users ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.users_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: ev1; Type: TABLE ATTACH; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.ev ATTACH PARTITION public.ev1 FOR VALUES FROM ('2020-01-01') TO ('2021-01-01');


--
-- Name: types ao; Type: DEFAULT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.types ALTER COLUMN ao SET DEFAULT nextval('public.types_ao_seq'::regclass);


--
-- Name: types ap; Type: DEFAULT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.types ALTER COLUMN ap SET DEFAULT nextval('public.types_ap_seq'::regclass);


--
-- Name: users users_pkey; Type: CONSTRAINT; Schema: old; Owner: postgres
--

ALTER TABLE ONLY old.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);


--
-- Name: ev ev_pkey; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.ev
    ADD CONSTRAINT ev_pkey PRIMARY KEY (id, d);


--
-- Name: ev1 ev1_pkey; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.ev1
    ADD CONSTRAINT ev1_pkey PRIMARY KEY (id, d);


--
-- Name: lines lines_id_during_excl; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.lines
    ADD CONSTRAINT lines_id_during_excl EXCLUDE USING gist (id WITH =, during WITH &&);


--
-- Name: lines lines_price_check; Type: CHECK CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE public.lines
    ADD CONSTRAINT lines_price_check CHECK ((price > (0)::numeric)) NOT VALID;


--
-- Name: par par_pkey; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.par
    ADD CONSTRAINT par_pkey PRIMARY KEY (id);


--
-- Name: users users_nick_key; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_nick_key UNIQUE NULLS NOT DISTINCT (nick);


--
-- Name: users users_pkey; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);

ALTER TABLE public.users CLUSTER ON users_pkey;


--
-- Name: mv_status_idx; Type: INDEX; Schema: public; Owner: postgres
--

CREATE UNIQUE INDEX mv_status_idx ON public.mv USING btree (status);


--
-- Name: users_born; Type: INDEX; Schema: public; Owner: postgres
--

CREATE UNIQUE INDEX users_born ON public.users USING btree (born DESC) INCLUDE (age);


--
-- Name: users_email; Type: INDEX; Schema: public; Owner: postgres
--

CREATE UNIQUE INDEX users_email ON public.users USING btree (lower(email));


--
-- Name: users_live; Type: INDEX; Schema: public; Owner: postgres
--

CREATE UNIQUE INDEX users_live ON public.users USING btree (age) WHERE (NOT deleted);


--
-- Name: users_status_idx; Type: INDEX; Schema: public; Owner: postgres
--

CREATE INDEX users_status_idx ON public.users USING hash (status);


--
-- Name: ev1_pkey; Type: INDEX ATTACH; Schema: public; Owner: postgres
--

ALTER INDEX public.ev_pkey ATTACH PARTITION public.ev1_pkey;


--
-- Name: st; Type: STATISTICS; Schema: public; Owner: postgres
--

CREATE STATISTICS public.st ON status, age FROM public.users;


ALTER STATISTICS public.st OWNER TO postgres;

--
-- Name: lines r; Type: RULE; Schema: public; Owner: postgres
--

CREATE RULE r AS
    ON DELETE TO public.lines DO INSTEAD ( SELECT 1 AS "?column?";
 SELECT 2 AS "?column?";
);


--
-- Name: users tr; Type: TRIGGER; Schema: public; Owner: postgres
--

CREATE TRIGGER tr BEFORE INSERT ON public.users FOR EACH ROW EXECUTE FUNCTION public.f();


--
-- Name: lines lines_oldid_fkey; Type: FK CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.lines
    ADD CONSTRAINT lines_oldid_fkey FOREIGN KEY (oldid) REFERENCES old.users(id) MATCH FULL NOT VALID;


--
-- Name: lines lines_uid_fkey; Type: FK CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.lines
    ADD CONSTRAINT lines_uid_fkey FOREIGN KEY (uid) REFERENCES public.users(id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;


--
-- Name: users pol; Type: POLICY; Schema: public; Owner: postgres
--

CREATE POLICY pol ON public.users USING ((age > 0));


--
-- Name: users; Type: ROW SECURITY; Schema: public; Owner: postgres
--

ALTER TABLE public.users ENABLE ROW LEVEL SECURITY;

--
-- Name: pub; Type: PUBLICATION; Schema: -; Owner: postgres
--

CREATE PUBLICATION pub WITH (publish = 'insert, update, delete, truncate');


ALTER PUBLICATION pub OWNER TO postgres;

--
-- Name: pub users; Type: PUBLICATION TABLE; Schema: public; Owner: postgres
--

ALTER PUBLICATION pub ADD TABLE ONLY public.users;


--
-- Name: TABLE users; Type: ACL; Schema: public; Owner: postgres
--

GRANT SELECT ON TABLE public.users TO PUBLIC;


--
-- Name: DEFAULT PRIVILEGES FOR TABLES; Type: DEFAULT ACL; Schema: -; Owner: postgres
--

ALTER DEFAULT PRIVILEGES FOR ROLE postgres GRANT SELECT ON TABLES  TO PUBLIC;


--
-- PostgreSQL database dump complete
--

\unrestrict key

