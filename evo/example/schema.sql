-- A web shop for coffee gear. Amounts are in cents. Some keys are left undeclared, as in a real warehouse.
CREATE TABLE dim_geo (id INTEGER PRIMARY KEY, city TEXT, ctry TEXT, rgn TEXT);
CREATE TABLE dim_cat (id INTEGER PRIMARY KEY, cat_nm TEXT);
CREATE TABLE dim_prod (
    id INTEGER PRIMARY KEY, prod_nm TEXT, cat_id INTEGER REFERENCES dim_cat (id),
    lst_prc INTEGER, unit_cst INTEGER, eol INTEGER
);
CREATE TABLE dim_cust (
    id INTEGER PRIMARY KEY, cust_nm TEXT, eml TEXT, home_geo INTEGER REFERENCES dim_geo (id),
    seg_cd TEXT, acq_src TEXT, reg_dt DATE, is_tst INTEGER
);
CREATE TABLE fact_rev (
    id INTEGER PRIMARY KEY, cust INTEGER REFERENCES dim_cust (id), ship_geo INTEGER REFERENCES dim_geo (id),
    ord_dt DATE, st TEXT, chnl TEXT, pay_mth TEXT, amt INTEGER, dsc_amt INTEGER, frt_amt INTEGER, dlv_days INTEGER
);
CREATE TABLE fact_rev_bak (
    id INTEGER, cust INTEGER, ship_geo INTEGER,
    ord_dt DATE, st TEXT, chnl TEXT, pay_mth TEXT, amt INTEGER, dsc_amt INTEGER, frt_amt INTEGER, dlv_days INTEGER
);
CREATE TABLE fact_ln (
    id INTEGER PRIMARY KEY, rev_id INTEGER REFERENCES fact_rev (id), prod_id INTEGER, qty INTEGER, ln_amt INTEGER
);
CREATE TABLE fact_rtn (
    id INTEGER PRIMARY KEY, rev_id INTEGER REFERENCES fact_rev (id), rtn_dt DATE, rsn_cd TEXT, rfd_amt INTEGER
);
CREATE TABLE cs_tkt (id INTEGER PRIMARY KEY, cust_id INTEGER, opn_dt DATE, pri TEXT, csat INTEGER, res_hrs REAL);
CREATE TABLE inv_pos (
    whs TEXT, prod_id INTEGER REFERENCES dim_prod (id), qoh INTEGER, rop INTEGER, PRIMARY KEY (whs, prod_id)
);
