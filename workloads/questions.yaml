# Model-written questions and SQL about an invented company.
questions:
  - id: q3646801619
    question: Which acquisition route has the lowest number of registered customers for offices?
    source: shop
    sql: SELECT c.acq_src FROM dim_cust c WHERE c.is_tst = 0 AND c.seg_cd = 'OF' GROUP BY 1 ORDER BY COUNT(*), 1 LIMIT 1
    split: gate
  - id: q0c271c575f
    question: Give me the capital tied up in stock in Hamburg.
    source: shop
    sql: SELECT ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id WHERE i.whs = 'HAM'
    split: build
  - id: qd29a6558bd
    question: Show the number of sign-ups by home city among café customers.
    source: shop
    sql: SELECT h.city, COUNT(*) FROM dim_cust c JOIN dim_geo h ON h.id = c.home_geo WHERE c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1
    split: build
  - id: q9c36e0fe6d
    question: What is the number of returns for each sales channel in 2025?
    source: shop
    sql: SELECT o.chnl, COUNT(*) FROM fact_rtn r JOIN fact_rev o ON o.id = r.rev_id WHERE strftime('%Y', r.rtn_dt) = '2025' GROUP BY 1
    split: test
  - id: qc54595ddc4
    question: Break down the average delivery time through marketplaces by region.
    source: shop
    sql: SELECT g.rgn, AVG(o.dlv_days) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1
    split: build
  - id: q6f7106c0a4
    question: Give me the money paid back during 2025.
    source: shop
    sql: SELECT ROUND(SUM(r.rfd_amt) / 100.0, 2) FROM fact_rtn r WHERE strftime('%Y', r.rtn_dt) = '2025'
    split: test
  - id: q9cb06f1cfc
    question: What is the average basket value for each month in France?
    source: shop
    sql: SELECT strftime('%Y-%m', o.ord_dt), ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.ctry = 'France' GROUP BY 1
    split: build
  - id: qd9c525cb45
    question: Which article has the lowest margin for discontinued products?
    source: shop
    sql: SELECT p.prod_nm FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 AND p.eol = 1 GROUP BY 1 ORDER BY ROUND(SUM(l.ln_amt - l.qty * p.unit_cst) / 100.0, 2), 1 LIMIT 1
    split: test
  - id: q7b85a1ee91
    question: I need the overall money paid back.
    source: shop
    sql: SELECT ROUND(SUM(r.rfd_amt) / 100.0, 2) FROM fact_rtn r
    split: build
  - id: q78270a1d9a
    question: Which country where the customer lives has the lowest average order value in 2024?
    source: shop
    sql: SELECT h.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2024' GROUP BY 1 ORDER BY ROUND(AVG(o.amt) / 100.0, 2), 1 LIMIT 1
    split: gate
  - id: qb36360c5e8
    question: What is the number of parcels sent back for each cause in 2024?
    source: shop
    sql: SELECT r.rsn_cd, COUNT(*) FROM fact_rtn r WHERE strftime('%Y', r.rtn_dt) = '2024' GROUP BY 1
    split: test
  - id: q581e68e98e
    question: Break down the stock value in Hamburg by product category.
    source: shop
    sql: SELECT k.cat_nm, ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id WHERE i.whs = 'HAM' GROUP BY 1
    split: build
  - id: q3dfe573544
    question: Name the market that leads on postage charged paid by card.
    source: shop
    sql: SELECT g.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC' GROUP BY 1 ORDER BY ROUND(SUM(o.frt_amt) / 100.0, 2) DESC, 1 LIMIT 1
    split: build
  - id: q17cb060a7f
    question: Break down the stock on hand in Hamburg by product line.
    source: shop
    sql: SELECT k.cat_nm, SUM(i.qoh) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id WHERE i.whs = 'HAM' GROUP BY 1
    split: gate
  - id: q204f60eb7e
    question: Show the number of parcels sent back by sales channel because of breakage.
    source: shop
    sql: SELECT o.chnl, COUNT(*) FROM fact_rtn r JOIN fact_rev o ON o.id = r.rev_id WHERE r.rsn_cd = 'DMG' GROUP BY 1
    split: build
  - id: qf676421a84
    question: What is the gross profit for each sales channel for the Moka Pot?
    source: shop
    sql: SELECT o.chnl, ROUND(SUM(l.ln_amt - l.qty * p.unit_cst) / 100.0, 2) FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 AND p.prod_nm = 'Moka Pot' GROUP BY 1
    split: gate
  - id: q42e5e59ca0
    question: Name the type of customer that leads on number of pieces sold.
    source: shop
    sql: SELECT c.seg_cd FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1 ORDER BY SUM(l.qty) DESC, 1 LIMIT 1
    split: gate
  - id: q72c91c0a49
    question: Show the stock on hand by warehouse where we must reorder.
    source: shop
    sql: SELECT i.whs, SUM(i.qoh) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id WHERE i.qoh < i.rop GROUP BY 1
    split: build
  - id: qf1cb055f6c
    question: Which article has the lowest stock value for grinders?
    source: shop
    sql: SELECT p.prod_nm FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id WHERE k.cat_nm = 'Grinders' GROUP BY 1 ORDER BY ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2), 1 LIMIT 1
    split: build
  - id: qb363b75cd9
    question: How high is the number of returns for damaged goods?
    source: shop
    sql: SELECT COUNT(*) FROM fact_rtn r WHERE r.rsn_cd = 'DMG'
    split: test
  - id: q40065c1527
    question: Name the home country that leads on turnover among café customers.
    source: shop
    sql: SELECT h.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1 ORDER BY ROUND(SUM(o.amt) / 100.0, 2) DESC, 1 LIMIT 1
    split: build
  - id: q13058387f2
    question: Which type of customer has the lowest revenue on phones?
    source: shop
    sql: SELECT c.seg_cd FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'APP' GROUP BY 1 ORDER BY ROUND(SUM(o.amt) / 100.0, 2), 1 LIMIT 1
    split: build
  - id: q006681c9f4
    question: What is the average lead time for each month in the mobile app?
    source: shop
    sql: SELECT strftime('%Y-%m', o.ord_dt), AVG(o.dlv_days) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'APP' GROUP BY 1
    split: build
  - id: q7db3cb9e86
    question: What is the number of pieces sold for each storefront?
    source: shop
    sql: SELECT o.chnl, SUM(l.qty) FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1
    split: gate
  - id: q8f0a82943a
    question: Which storefront has the lowest number of returns for damaged goods?
    source: shop
    sql: SELECT o.chnl FROM fact_rtn r JOIN fact_rev o ON o.id = r.rev_id WHERE r.rsn_cd = 'DMG' GROUP BY 1 ORDER BY COUNT(*), 1 LIMIT 1
    split: test
  - id: q3efb0063a4
    question: Show the number of registered customers by type of customer by word of mouth.
    source: shop
    sql: SELECT c.seg_cd, COUNT(*) FROM dim_cust c WHERE c.is_tst = 0 AND c.acq_src = 'REF' GROUP BY 1
    split: test
  - id: qea2fb5c63a
    question: Break down the number of buyers through marketplaces by way of paying.
    source: shop
    sql: SELECT o.pay_mth, COUNT(DISTINCT o.cust) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1
    split: gate
  - id: q2084bbb5a1
    question: Which product trails the rest on stock value in Hamburg?
    source: shop
    sql: SELECT p.prod_nm FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id WHERE i.whs = 'HAM' GROUP BY 1 ORDER BY ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2), 1 LIMIT 1
    split: build
  - id: q076ec1c383
    question: Show the total discount by way of paying.
    source: shop
    sql: SELECT o.pay_mth, ROUND(SUM(o.dsc_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1
    split: build
  - id: q58428e902f
    question: Give me the average satisfaction in 2025.
    source: shop
    sql: SELECT AVG(NULLIF(t.csat, 0)) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2025'
    split: build
  - id: q51da35d18e
    question: Break down the turnover on credit cards by calendar month.
    source: shop
    sql: SELECT strftime('%Y-%m', o.ord_dt), ROUND(SUM(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC' GROUP BY 1
    split: build
  - id: qcead649126
    question: Which territory has the lowest average order value in the mobile app?
    source: shop
    sql: SELECT g.rgn FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'APP' GROUP BY 1 ORDER BY ROUND(AVG(o.amt) / 100.0, 2), 1 LIMIT 1
    split: gate
  - id: qac624d98f6
    question: Show the order volume by calendar month among café customers.
    source: shop
    sql: SELECT strftime('%Y-%m', o.ord_dt), COUNT(*) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1
    split: build
  - id: q0be968d236
    question: Name the market that leads on average lead time on phones.
    source: shop
    sql: SELECT g.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'APP' GROUP BY 1 ORDER BY AVG(o.dlv_days) DESC, 1 LIMIT 1
    split: build
  - id: q7b6df101d8
    question: Which sales channel has the lowest money paid back for damaged goods?
    source: shop
    sql: SELECT o.chnl FROM fact_rtn r JOIN fact_rev o ON o.id = r.rev_id WHERE r.rsn_cd = 'DMG' GROUP BY 1 ORDER BY ROUND(SUM(r.rfd_amt) / 100.0, 2), 1 LIMIT 1
    split: build
  - id: qb980db5619
    question: Which customer segment trails the rest on average basket value during 2025?
    source: shop
    sql: SELECT c.seg_cd FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1 ORDER BY ROUND(AVG(o.amt) / 100.0, 2), 1 LIMIT 1
    split: build
  - id: qa25679a71c
    question: What is the gross profit for each storefront for discontinued products?
    source: shop
    sql: SELECT o.chnl, ROUND(SUM(l.ln_amt - l.qty * p.unit_cst) / 100.0, 2) FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 AND p.eol = 1 GROUP BY 1
    split: build
  - id: q5263e4bb5e
    question: How high is the average time to solve a ticket in 2024?
    source: shop
    sql: SELECT AVG(t.res_hrs) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2024'
    split: build
  - id: q387cd166a2
    question: What is the number of units in stock for each article?
    source: shop
    sql: SELECT p.prod_nm, SUM(i.qoh) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id GROUP BY 1
    split: gate
  - id: q7608e06c1a
    question: Which way of paying has the lowest net sales?
    source: shop
    sql: SELECT o.pay_mth FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1 ORDER BY ROUND(SUM(o.amt) / 100.0, 2), 1 LIMIT 1
    split: build
  - id: q03f1055468
    question: Break down the money paid back during 2025 by cause.
    source: shop
    sql: SELECT r.rsn_cd, ROUND(SUM(r.rfd_amt) / 100.0, 2) FROM fact_rtn r WHERE strftime('%Y', r.rtn_dt) = '2025' GROUP BY 1
    split: gate
  - id: q18e4906a12
    question: Which customer segment trails the rest on number of complaints?
    source: shop
    sql: SELECT c.seg_cd FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 GROUP BY 1 ORDER BY COUNT(*), 1 LIMIT 1
    split: gate
  - id: q9b9f4a9486
    question: Break down the net sales paid by card by home country.
    source: shop
    sql: SELECT h.ctry, ROUND(SUM(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC' GROUP BY 1
    split: test
  - id: q06ac4fabc2
    question: Name the country that leads on number of orders in 2025.
    source: shop
    sql: SELECT g.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT 1
    split: build
  - id: qf4d7e93cf3
    question: Break down the average basket value on phones by market.
    source: shop
    sql: SELECT g.ctry, ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'APP' GROUP BY 1
    split: build
  - id: q393e85a882
    question: Which customer segment trails the rest on number of orders in Zurich?
    source: shop
    sql: SELECT c.seg_cd FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.city = 'Zürich' GROUP BY 1 ORDER BY COUNT(*), 1 LIMIT 1
    split: build
  - id: q6d70a5331f
    question: Which payment method has the lowest total markdown on phones?
    source: shop
    sql: SELECT o.pay_mth FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'APP' GROUP BY 1 ORDER BY ROUND(SUM(o.dsc_amt) / 100.0, 2), 1 LIMIT 1
    split: gate
  - id: q4f11ee0bf0
    question: Which article trails the rest on number of pieces sold for discontinued products?
    source: shop
    sql: SELECT p.prod_nm FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 AND p.eol = 1 GROUP BY 1 ORDER BY SUM(l.qty), 1 LIMIT 1
    split: gate
  - id: qa369ed8e22
    question: Show the postage charged by sales channel for cafés.
    source: shop
    sql: SELECT o.chnl, ROUND(SUM(o.frt_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1
    split: build
  - id: q96fb185964
    question: Give me the number of sign-ups among office customers.
    source: shop
    sql: SELECT COUNT(*) FROM dim_cust c WHERE c.is_tst = 0 AND c.seg_cd = 'OF'
    split: test
  - id: q6fbfb9c991
    question: Show the average time to solve a ticket by priority.
    source: shop
    sql: SELECT t.pri, AVG(t.res_hrs) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 GROUP BY 1
    split: test
  - id: q4bc4a80810
    question: Name the home city that leads on number of registered customers.
    source: shop
    sql: SELECT h.city FROM dim_cust c JOIN dim_geo h ON h.id = c.home_geo WHERE c.is_tst = 0 GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT 1
    split: build
  - id: qf3a29dc3e9
    question: What is the number of complaints for each priority?
    source: shop
    sql: SELECT t.pri, COUNT(*) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 GROUP BY 1
    split: build
  - id: q9bdb4325c6
    question: Show the average order value by calendar month paid by card.
    source: shop
    sql: SELECT strftime('%Y-%m', o.ord_dt), ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC' GROUP BY 1
    split: gate
  - id: q717101b99d
    question: Which cause has the lowest money paid back in 2024?
    source: shop
    sql: SELECT r.rsn_cd FROM fact_rtn r WHERE strftime('%Y', r.rtn_dt) = '2024' GROUP BY 1 ORDER BY ROUND(SUM(r.rfd_amt) / 100.0, 2), 1 LIMIT 1
    split: build
  - id: q9aab24ac4f
    question: What is the money paid back for each sales channel in 2024?
    source: shop
    sql: SELECT o.chnl, ROUND(SUM(r.rfd_amt) / 100.0, 2) FROM fact_rtn r JOIN fact_rev o ON o.id = r.rev_id WHERE strftime('%Y', r.rtn_dt) = '2024' GROUP BY 1
    split: gate
  - id: qf4625abdc3
    question: Which marketing source has the highest number of sign-ups for cafés?
    source: shop
    sql: SELECT c.acq_src FROM dim_cust c WHERE c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT 1
    split: build
  - id: q3aa1bf2ecd
    question: Break down the average basket value in France by sales channel.
    source: shop
    sql: SELECT o.chnl, ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.ctry = 'France' GROUP BY 1
    split: test
  - id: qf8cb7a71c5
    question: Which payment method has the lowest count of active customers during 2025?
    source: shop
    sql: SELECT o.pay_mth FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1 ORDER BY COUNT(DISTINCT o.cust), 1 LIMIT 1
    split: test
  - id: q518a3946bf
    question: Break down the number of support requests in 2024 by type of customer.
    source: shop
    sql: SELECT c.seg_cd, COUNT(*) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2024' GROUP BY 1
    split: gate
  - id: qf5229afc0a
    question: Show the average lead time by region among café customers.
    source: shop
    sql: SELECT g.rgn, AVG(o.dlv_days) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1
    split: gate
  - id: q71a9c1da70
    question: Show the number of units sold by product for discontinued products.
    source: shop
    sql: SELECT p.prod_nm, SUM(l.qty) FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 AND p.eol = 1 GROUP BY 1
    split: build
  - id: q70561f1d06
    question: Which type of customer trails the rest on number of units sold for discontinued products?
    source: shop
    sql: SELECT c.seg_cd FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 AND p.eol = 1 GROUP BY 1 ORDER BY SUM(l.qty), 1 LIMIT 1
    split: gate
  - id: qe27f74842a
    question: Which sales channel has the highest number of buyers for cafés?
    source: shop
    sql: SELECT o.chnl FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1 ORDER BY COUNT(DISTINCT o.cust) DESC, 1 LIMIT 1
    split: build
  - id: q9cdcc68716
    question: Which home country trails the rest on revenue through marketplaces?
    source: shop
    sql: SELECT h.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1 ORDER BY ROUND(SUM(o.amt) / 100.0, 2), 1 LIMIT 1
    split: test
  - id: q507b6cd058
    question: Show the count of active customers by way of paying for cafés.
    source: shop
    sql: SELECT o.pay_mth, COUNT(DISTINCT o.cust) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1
    split: build
  - id: q65a2301c96
    question: Which region trails the rest on number of buyers in 2024?
    source: shop
    sql: SELECT g.rgn FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2024' GROUP BY 1 ORDER BY COUNT(DISTINCT o.cust), 1 LIMIT 1
    split: gate
  - id: q78938ac028
    question: How high is the number of parcels sent back during 2024?
    source: shop
    sql: SELECT COUNT(*) FROM fact_rtn r WHERE strftime('%Y', r.rtn_dt) = '2024'
    split: gate
  - id: qb5a41f2e9a
    question: Show the number of registered customers by home city from referrals.
    source: shop
    sql: SELECT h.city, COUNT(*) FROM dim_cust c JOIN dim_geo h ON h.id = c.home_geo WHERE c.is_tst = 0 AND c.acq_src = 'REF' GROUP BY 1
    split: build
  - id: q88c8c1089d
    question: Which type of customer has the highest number of registered customers?
    source: shop
    sql: SELECT c.seg_cd FROM dim_cust c WHERE c.is_tst = 0 GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT 1
    split: build
  - id: qf2958fc35d
    question: Show the shipping income by way of paying in 2025.
    source: shop
    sql: SELECT o.pay_mth, ROUND(SUM(o.frt_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1
    split: build
  - id: qa05121d634
    question: Which product line has the lowest capital tied up in stock where we must reorder?
    source: shop
    sql: SELECT k.cat_nm FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id WHERE i.qoh < i.rop GROUP BY 1 ORDER BY ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2), 1 LIMIT 1
    split: gate
  - id: q60c0772a1b
    question: Which region has the highest number of orders through marketplaces?
    source: shop
    sql: SELECT g.rgn FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT 1
    split: build
  - id: qccf74a3d51
    question: What is the gross profit for each customer segment for discontinued products?
    source: shop
    sql: SELECT c.seg_cd, ROUND(SUM(l.ln_amt - l.qty * p.unit_cst) / 100.0, 2) FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 AND p.eol = 1 GROUP BY 1
    split: gate
  - id: qa2c40d5d4c
    question: Which country where the customer lives has the highest average lead time in the mobile app?
    source: shop
    sql: SELECT h.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'APP' GROUP BY 1 ORDER BY AVG(o.dlv_days) DESC, 1 LIMIT 1
    split: build
  - id: qee2f6c14d3
    question: What is our number of units sold for the Moka Pot?
    source: shop
    sql: SELECT SUM(l.qty) FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 AND p.prod_nm = 'Moka Pot'
    split: test
  - id: qe66d11e0fd
    question: Which country has the lowest revenue?
    source: shop
    sql: SELECT g.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1 ORDER BY ROUND(SUM(o.amt) / 100.0, 2), 1 LIMIT 1
    split: gate
  - id: q3580c3b6c0
    question: Which sales channel has the lowest margin?
    source: shop
    sql: SELECT o.chnl FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1 ORDER BY ROUND(SUM(l.ln_amt - l.qty * p.unit_cst) / 100.0, 2), 1 LIMIT 1
    split: build
  - id: qf0935ccc64
    question: Which depot has the lowest capital tied up in stock for beans?
    source: shop
    sql: SELECT i.whs FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id WHERE k.cat_nm = 'Beans' GROUP BY 1 ORDER BY ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2), 1 LIMIT 1
    split: build
  - id: qfbefaed14f
    question: Which calendar month has the highest number of orders on credit cards?
    source: shop
    sql: SELECT strftime('%Y-%m', o.ord_dt) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC' GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT 1
    split: test
  - id: q0f1ddee653
    question: Break down the number of pieces sold by product.
    source: shop
    sql: SELECT p.prod_nm, SUM(l.qty) FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1
    split: gate
  - id: q0f5598e209
    question: Show the number of units sold by type of customer.
    source: shop
    sql: SELECT c.seg_cd, SUM(l.qty) FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1
    split: test
  - id: q3d6a80e0b2
    question: Show the money paid back by return reason.
    source: shop
    sql: SELECT r.rsn_cd, ROUND(SUM(r.rfd_amt) / 100.0, 2) FROM fact_rtn r GROUP BY 1
    split: gate
  - id: q46cd75f5d1
    question: Show the shipping income by country.
    source: shop
    sql: SELECT g.ctry, ROUND(SUM(o.frt_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1
    split: build
  - id: q9fd0410049
    question: How high is the capital tied up in stock for grinders?
    source: shop
    sql: SELECT ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id WHERE k.cat_nm = 'Grinders'
    split: build
  - id: qf591233afe
    question: Which storefront has the highest number of units sold for the Moka Pot?
    source: shop
    sql: SELECT o.chnl FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 AND p.prod_nm = 'Moka Pot' GROUP BY 1 ORDER BY SUM(l.qty) DESC, 1 LIMIT 1
    split: build
  - id: qe8525a8364
    question: Show the average delivery time by country for cafés.
    source: shop
    sql: SELECT g.ctry, AVG(o.dlv_days) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1
    split: build
  - id: qb3d470b95e
    question: Break down the number of units in stock by product line.
    source: shop
    sql: SELECT k.cat_nm, SUM(i.qoh) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id GROUP BY 1
    split: build
  - id: q8293aaf2e8
    question: What is the count of active customers for each territory through marketplaces?
    source: shop
    sql: SELECT g.rgn, COUNT(DISTINCT o.cust) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1
    split: build
  - id: q26871888a8
    question: What is our number of sign-ups by word of mouth?
    source: shop
    sql: SELECT COUNT(*) FROM dim_cust c WHERE c.is_tst = 0 AND c.acq_src = 'REF'
    split: build
  - id: q644655a1dd
    question: Name the depot that leads on capital tied up in stock.
    source: shop
    sql: SELECT i.whs FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id GROUP BY 1 ORDER BY ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2) DESC, 1 LIMIT 1
    split: build
  - id: q7b456cca14
    question: Show the gross profit by type of customer.
    source: shop
    sql: SELECT c.seg_cd, ROUND(SUM(l.ln_amt - l.qty * p.unit_cst) / 100.0, 2) FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1
    split: build
  - id: qc6329adb0d
    question: Break down the number of support requests for offices by urgency.
    source: shop
    sql: SELECT t.pri, COUNT(*) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND c.seg_cd = 'OF' GROUP BY 1
    split: build
  - id: q4cd20721cc
    question: How high is the number of support requests during 2024?
    source: shop
    sql: SELECT COUNT(*) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2024'
    split: build
  - id: q04df5e9bb2
    question: Which depot has the highest stock value for grinders?
    source: shop
    sql: SELECT i.whs FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id WHERE k.cat_nm = 'Grinders' GROUP BY 1 ORDER BY ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2) DESC, 1 LIMIT 1
    split: build
  - id: q9a49629fa9
    question: Break down the average support rating during 2024 by type of customer.
    source: shop
    sql: SELECT c.seg_cd, AVG(NULLIF(t.csat, 0)) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2024' GROUP BY 1
    split: build
  - id: q29eb2c70bb
    question: Name the month that leads on average order value paid by card.
    source: shop
    sql: SELECT strftime('%Y-%m', o.ord_dt) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC' GROUP BY 1 ORDER BY ROUND(AVG(o.amt) / 100.0, 2) DESC, 1 LIMIT 1
    split: build
  - id: q44f889d405
    question: Break down the total discount on credit cards by country.
    source: shop
    sql: SELECT g.ctry, ROUND(SUM(o.dsc_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC' GROUP BY 1
    split: build
  - id: q188d1532ea
    question: Which storefront trails the rest on average delivery time in France?
    source: shop
    sql: SELECT o.chnl FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.ctry = 'France' GROUP BY 1 ORDER BY AVG(o.dlv_days), 1 LIMIT 1
    split: build
  - id: q146eb813f4
    question: What is the total markdown for each home country among café customers?
    source: shop
    sql: SELECT h.ctry, ROUND(SUM(o.dsc_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1
    split: build
  - id: q66b2d281e9
    question: Break down the count of active customers in France by calendar month.
    source: shop
    sql: SELECT strftime('%Y-%m', o.ord_dt), COUNT(DISTINCT o.cust) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.ctry = 'France' GROUP BY 1
    split: test
  - id: q4c201d7c70
    question: Which acquisition route has the lowest number of registered customers?
    source: shop
    sql: SELECT c.acq_src FROM dim_cust c WHERE c.is_tst = 0 GROUP BY 1 ORDER BY COUNT(*), 1 LIMIT 1
    split: test
  - id: q68861209b9
    question: What is the average basket value for each calendar month in 2024?
    source: shop
    sql: SELECT strftime('%Y-%m', o.ord_dt), ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2024' GROUP BY 1
    split: build
  - id: qf3d8634f08
    question: Show the number of returns by return reason in 2025.
    source: shop
    sql: SELECT r.rsn_cd, COUNT(*) FROM fact_rtn r WHERE strftime('%Y', r.rtn_dt) = '2025' GROUP BY 1
    split: gate
  - id: q84bbe162a4
    question: What is the average support rating for each urgency during 2025?
    source: shop
    sql: SELECT t.pri, AVG(NULLIF(t.csat, 0)) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2025' GROUP BY 1
    split: build
  - id: q869dd993fb
    question: What is the number of buyers for each country paid by card?
    source: shop
    sql: SELECT g.ctry, COUNT(DISTINCT o.cust) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC' GROUP BY 1
    split: build
  - id: q792e1e1569
    question: Break down the number of support requests by type of customer.
    source: shop
    sql: SELECT c.seg_cd, COUNT(*) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 GROUP BY 1
    split: build
  - id: q34fe9448c5
    question: Which territory trails the rest on average order value through marketplaces?
    source: shop
    sql: SELECT g.rgn FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1 ORDER BY ROUND(AVG(o.amt) / 100.0, 2), 1 LIMIT 1
    split: test
  - id: qb936ffeafb
    question: Name the product line that leads on number of units in stock.
    source: shop
    sql: SELECT k.cat_nm FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id GROUP BY 1 ORDER BY SUM(i.qoh) DESC, 1 LIMIT 1
    split: test
  - id: q4d7fe3be6e
    question: Show the total markdown by home country in Zurich.
    source: shop
    sql: SELECT h.ctry, ROUND(SUM(o.dsc_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.city = 'Zürich' GROUP BY 1
    split: build
  - id: qc930eb2ff0
    question: Name the priority that leads on average handling time.
    source: shop
    sql: SELECT t.pri FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 GROUP BY 1 ORDER BY AVG(t.res_hrs) DESC, 1 LIMIT 1
    split: gate
  - id: q7f941c924a
    question: Which country has the highest average order value in the mobile app?
    source: shop
    sql: SELECT g.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'APP' GROUP BY 1 ORDER BY ROUND(AVG(o.amt) / 100.0, 2) DESC, 1 LIMIT 1
    split: build
  - id: qcdda16e6e4
    question: Break down the average basket value in France by type of customer.
    source: shop
    sql: SELECT c.seg_cd, ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.ctry = 'France' GROUP BY 1
    split: build
  - id: qf11b7765b8
    question: Show the total markdown by way of paying in 2025.
    source: shop
    sql: SELECT o.pay_mth, ROUND(SUM(o.dsc_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1
    split: build
  - id: qeacbaa699d
    question: Show the average order value by territory among café customers.
    source: shop
    sql: SELECT g.rgn, ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1
    split: test
  - id: q45bcea49c7
    question: What is the number of units in stock for each article in Hamburg?
    source: shop
    sql: SELECT p.prod_nm, SUM(i.qoh) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id WHERE i.whs = 'HAM' GROUP BY 1
    split: test
  - id: qcd33fd8ead
    question: Break down the postage charged through marketplaces by home country.
    source: shop
    sql: SELECT h.ctry, ROUND(SUM(o.frt_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1
    split: build
  - id: q63075804ae
    question: Name the return reason that leads on number of parcels sent back in 2025.
    source: shop
    sql: SELECT r.rsn_cd FROM fact_rtn r WHERE strftime('%Y', r.rtn_dt) = '2025' GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT 1
    split: build
  - id: q0322d63fd6
    question: Break down the number of orders in 2024 by sales channel.
    source: shop
    sql: SELECT o.chnl, COUNT(*) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2024' GROUP BY 1
    split: gate
  - id: q836c5e3c8d
    question: What is the stock value for each article for grinders?
    source: shop
    sql: SELECT p.prod_nm, ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id WHERE k.cat_nm = 'Grinders' GROUP BY 1
    split: build
  - id: q36275ed716
    question: Break down the average order value by payment method.
    source: shop
    sql: SELECT o.pay_mth, ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1
    split: build
  - id: qeecfb9f714
    question: Break down the average lead time in 2025 by type of customer.
    source: shop
    sql: SELECT c.seg_cd, AVG(o.dlv_days) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1
    split: build
  - id: qe8d3b8e030
    question: Which country where the customer lives has the highest total markdown through marketplaces?
    source: shop
    sql: SELECT h.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1 ORDER BY ROUND(SUM(o.dsc_amt) / 100.0, 2) DESC, 1 LIMIT 1
    split: build
  - id: q0f47e25ea3
    question: Name the sales channel that leads on margin for the Moka Pot.
    source: shop
    sql: SELECT o.chnl FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 AND p.prod_nm = 'Moka Pot' GROUP BY 1 ORDER BY ROUND(SUM(l.ln_amt - l.qty * p.unit_cst) / 100.0, 2) DESC, 1 LIMIT 1
    split: gate
  - id: q02baae6f58
    question: Show the average basket value by sales channel in Zurich.
    source: shop
    sql: SELECT o.chnl, ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.city = 'Zürich' GROUP BY 1
    split: build
  - id: q67d3d55b9f
    question: Name the customer segment that leads on average satisfaction.
    source: shop
    sql: SELECT c.seg_cd FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 GROUP BY 1 ORDER BY AVG(NULLIF(t.csat, 0)) DESC, 1 LIMIT 1
    split: gate
  - id: qe2b19713a4
    question: Show the number of pieces sold by customer segment for the Moka Pot.
    source: shop
    sql: SELECT c.seg_cd, SUM(l.qty) FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 AND p.prod_nm = 'Moka Pot' GROUP BY 1
    split: build
  - id: q73a44d0558
    question: What is our number of support requests in 2025?
    source: shop
    sql: SELECT COUNT(*) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2025'
    split: build
  - id: qb7964bdc0d
    question: Name the sales channel that leads on number of orders during 2025.
    source: shop
    sql: SELECT o.chnl FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT 1
    split: build
  - id: q1048dc879c
    question: Break down the number of buyers during 2025 by country where the customer lives.
    source: shop
    sql: SELECT h.ctry, COUNT(DISTINCT o.cust) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1
    split: gate
  - id: qcc3bfd290b
    question: Name the warehouse that leads on number of units in stock.
    source: shop
    sql: SELECT i.whs FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id GROUP BY 1 ORDER BY SUM(i.qoh) DESC, 1 LIMIT 1
    split: build
  - id: q012964aff4
    question: Break down the capital tied up in stock where we must reorder by depot.
    source: shop
    sql: SELECT i.whs, ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id WHERE i.qoh < i.rop GROUP BY 1
    split: gate
  - id: q8090c381ba
    question: Name the product that leads on number of units sold.
    source: shop
    sql: SELECT p.prod_nm FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1 ORDER BY SUM(l.qty) DESC, 1 LIMIT 1
    split: build
  - id: qedbcf6c049
    question: What is the average time to solve a ticket for each priority during 2025?
    source: shop
    sql: SELECT t.pri, AVG(t.res_hrs) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2025' GROUP BY 1
    split: test
  - id: qd547b92bff
    question: Which country where the customer lives has the highest postage charged paid by card?
    source: shop
    sql: SELECT h.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC' GROUP BY 1 ORDER BY ROUND(SUM(o.frt_amt) / 100.0, 2) DESC, 1 LIMIT 1
    split: build
  - id: q5d990444b7
    question: Name the home country that leads on shipping income in France.
    source: shop
    sql: SELECT h.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.ctry = 'France' GROUP BY 1 ORDER BY ROUND(SUM(o.frt_amt) / 100.0, 2) DESC, 1 LIMIT 1
    split: build
  - id: qd855fd2809
    question: Which country where the customer lives has the lowest total markdown during 2024?
    source: shop
    sql: SELECT h.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2024' GROUP BY 1 ORDER BY ROUND(SUM(o.dsc_amt) / 100.0, 2), 1 LIMIT 1
    split: gate
  - id: q6a483b8f93
    question: Which home city trails the rest on number of sign-ups from referrals?
    source: shop
    sql: SELECT h.city FROM dim_cust c JOIN dim_geo h ON h.id = c.home_geo WHERE c.is_tst = 0 AND c.acq_src = 'REF' GROUP BY 1 ORDER BY COUNT(*), 1 LIMIT 1
    split: gate
  - id: qafcb51a4f6
    question: Break down the average support rating in emergencies by customer segment.
    source: shop
    sql: SELECT c.seg_cd, AVG(NULLIF(t.csat, 0)) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND t.pri = 'P1' GROUP BY 1
    split: test
  - id: qb8aa5b3545
    question: What is the average delivery time for each way of paying during 2024?
    source: shop
    sql: SELECT o.pay_mth, AVG(o.dlv_days) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2024' GROUP BY 1
    split: build
  - id: qe00d75aafb
    question: Break down the stock value where we must reorder by product.
    source: shop
    sql: SELECT p.prod_nm, ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id WHERE i.qoh < i.rop GROUP BY 1
    split: build
  - id: qf0d9cdacd8
    question: Name the way of paying that leads on postage charged during 2025.
    source: shop
    sql: SELECT o.pay_mth FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1 ORDER BY ROUND(SUM(o.frt_amt) / 100.0, 2) DESC, 1 LIMIT 1
    split: build
  - id: q16bd9598cd
    question: Name the sales channel that leads on number of pieces sold for discontinued products.
    source: shop
    sql: SELECT o.chnl FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 AND p.eol = 1 GROUP BY 1 ORDER BY SUM(l.qty) DESC, 1 LIMIT 1
    split: build
  - id: q921313944b
    question: Which depot has the lowest number of units in stock where we must reorder?
    source: shop
    sql: SELECT i.whs FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id WHERE i.qoh < i.rop GROUP BY 1 ORDER BY SUM(i.qoh), 1 LIMIT 1
    split: gate
  - id: q0d84a4d5e2
    question: Which customer segment has the lowest total discount in 2025?
    source: shop
    sql: SELECT c.seg_cd FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1 ORDER BY ROUND(SUM(o.dsc_amt) / 100.0, 2), 1 LIMIT 1
    split: build
  - id: q9b9bbfff56
    question: What is the revenue for each country on phones?
    source: shop
    sql: SELECT g.ctry, ROUND(SUM(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'APP' GROUP BY 1
    split: test
  - id: qa5b4d2e413
    question: Which country has the highest average order value through marketplaces?
    source: shop
    sql: SELECT g.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1 ORDER BY ROUND(AVG(o.amt) / 100.0, 2) DESC, 1 LIMIT 1
    split: build
  - id: q93bed6a88f
    question: What is the number of complaints for each priority in 2024?
    source: shop
    sql: SELECT t.pri, COUNT(*) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2024' GROUP BY 1
    split: gate
  - id: q2fac666157
    question: Break down the number of registered customers for cafés by marketing source.
    source: shop
    sql: SELECT c.acq_src, COUNT(*) FROM dim_cust c WHERE c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1
    split: build
  - id: q36b1b8dad4
    question: What is the capital tied up in stock for each warehouse for beans?
    source: shop
    sql: SELECT i.whs, ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id WHERE k.cat_nm = 'Beans' GROUP BY 1
    split: build
  - id: qd9f0d8441a
    question: Which sales channel trails the rest on turnover?
    source: shop
    sql: SELECT o.chnl FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1 ORDER BY ROUND(SUM(o.amt) / 100.0, 2), 1 LIMIT 1
    split: build
  - id: q9b83830755
    question: What is our total markdown in France?
    source: shop
    sql: SELECT ROUND(SUM(o.dsc_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.ctry = 'France'
    split: build
  - id: q7722051e9a
    question: What is the order volume for each type of customer on phones?
    source: shop
    sql: SELECT c.seg_cd, COUNT(*) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'APP' GROUP BY 1
    split: test
  - id: q400164ac2a
    question: Which country where the customer lives has the lowest number of orders through marketplaces?
    source: shop
    sql: SELECT h.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1 ORDER BY COUNT(*), 1 LIMIT 1
    split: build
  - id: q2427c5274f
    question: Name the product line that leads on number of units in stock where we must reorder.
    source: shop
    sql: SELECT k.cat_nm FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id WHERE i.qoh < i.rop GROUP BY 1 ORDER BY SUM(i.qoh) DESC, 1 LIMIT 1
    split: build
  - id: q2b8b680764
    question: Which type of customer has the lowest average support rating in 2024?
    source: shop
    sql: SELECT c.seg_cd FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2024' GROUP BY 1 ORDER BY AVG(NULLIF(t.csat, 0)), 1 LIMIT 1
    split: test
  - id: q9e9e41d835
    question: What is the number of units in stock for each depot for grinders?
    source: shop
    sql: SELECT i.whs, SUM(i.qoh) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id WHERE k.cat_nm = 'Grinders' GROUP BY 1
    split: gate
  - id: qdc6f9338b1
    question: Which home country has the highest order volume in France?
    source: shop
    sql: SELECT h.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.ctry = 'France' GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT 1
    split: gate
  - id: q1f6a06606d
    question: Which country where the customer lives has the highest average lead time?
    source: shop
    sql: SELECT h.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1 ORDER BY AVG(o.dlv_days) DESC, 1 LIMIT 1
    split: gate
  - id: q350d9141c9
    question: Which month trails the rest on average delivery time through marketplaces?
    source: shop
    sql: SELECT strftime('%Y-%m', o.ord_dt) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1 ORDER BY AVG(o.dlv_days), 1 LIMIT 1
    split: build
  - id: q8699a95764
    question: What is our number of buyers during 2024?
    source: shop
    sql: SELECT COUNT(DISTINCT o.cust) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2024'
    split: gate
  - id: q33d17b8506
    question: Which way of paying has the highest number of buyers during 2024?
    source: shop
    sql: SELECT o.pay_mth FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2024' GROUP BY 1 ORDER BY COUNT(DISTINCT o.cust) DESC, 1 LIMIT 1
    split: gate
  - id: q6b28bacee2
    question: How high is the average time to solve a ticket?
    source: shop
    sql: SELECT AVG(t.res_hrs) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0
    split: build
  - id: qbef057a11c
    question: Show the shipping income by payment method in Zurich.
    source: shop
    sql: SELECT o.pay_mth, ROUND(SUM(o.frt_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.city = 'Zürich' GROUP BY 1
    split: build
  - id: q91120c09ff
    question: What is the margin for each storefront?
    source: shop
    sql: SELECT o.chnl, ROUND(SUM(l.ln_amt - l.qty * p.unit_cst) / 100.0, 2) FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1
    split: build
  - id: q3219d09e33
    question: Name the sales channel that leads on money paid back in 2024.
    source: shop
    sql: SELECT o.chnl FROM fact_rtn r JOIN fact_rev o ON o.id = r.rev_id WHERE strftime('%Y', r.rtn_dt) = '2024' GROUP BY 1 ORDER BY ROUND(SUM(r.rfd_amt) / 100.0, 2) DESC, 1 LIMIT 1
    split: gate
  - id: q3bc6ed3f8f
    question: Which customer segment trails the rest on margin for the Moka Pot?
    source: shop
    sql: SELECT c.seg_cd FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 AND p.prod_nm = 'Moka Pot' GROUP BY 1 ORDER BY ROUND(SUM(l.ln_amt - l.qty * p.unit_cst) / 100.0, 2), 1 LIMIT 1
    split: test
  - id: qe94dcc758e
    question: Break down the amount refunded in 2025 by storefront.
    source: shop
    sql: SELECT o.chnl, ROUND(SUM(r.rfd_amt) / 100.0, 2) FROM fact_rtn r JOIN fact_rev o ON o.id = r.rev_id WHERE strftime('%Y', r.rtn_dt) = '2025' GROUP BY 1
    split: build
  - id: q2b7681d6d9
    question: Which customer segment trails the rest on average lead time?
    source: shop
    sql: SELECT c.seg_cd FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1 ORDER BY AVG(o.dlv_days), 1 LIMIT 1
    split: build
  - id: q7730e719f9
    question: What is the number of returns for each cause?
    source: shop
    sql: SELECT r.rsn_cd, COUNT(*) FROM fact_rtn r GROUP BY 1
    split: build
  - id: q20ea3a8e3b
    question: Which customer segment has the lowest shipping income?
    source: shop
    sql: SELECT c.seg_cd FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1 ORDER BY ROUND(SUM(o.frt_amt) / 100.0, 2), 1 LIMIT 1
    split: gate
  - id: q7ce8693ad4
    question: Break down the total discount in 2024 by country.
    source: shop
    sql: SELECT g.ctry, ROUND(SUM(o.dsc_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2024' GROUP BY 1
    split: gate
  - id: qcc6959d8c4
    question: Which return reason has the lowest amount refunded?
    source: shop
    sql: SELECT r.rsn_cd FROM fact_rtn r GROUP BY 1 ORDER BY ROUND(SUM(r.rfd_amt) / 100.0, 2), 1 LIMIT 1
    split: build
  - id: q60adf77325
    question: What is the number of sign-ups for each type of customer?
    source: shop
    sql: SELECT c.seg_cd, COUNT(*) FROM dim_cust c WHERE c.is_tst = 0 GROUP BY 1
    split: gate
  - id: qa815d55a13
    question: Break down the stock value in Hamburg by article.
    source: shop
    sql: SELECT p.prod_nm, ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id WHERE i.whs = 'HAM' GROUP BY 1
    split: build
  - id: qecbcb580d1
    question: Name the region that leads on number of orders on credit cards.
    source: shop
    sql: SELECT g.rgn FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC' GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT 1
    split: build
  - id: qe30cde4956
    question: What is the average basket value for each market?
    source: shop
    sql: SELECT g.ctry, ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1
    split: build
  - id: qf5e79dc0ca
    question: What is the shipping income for each type of customer in 2024?
    source: shop
    sql: SELECT c.seg_cd, ROUND(SUM(o.frt_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2024' GROUP BY 1
    split: test
  - id: q5f18aeb0e0
    question: Show the number of orders by territory.
    source: shop
    sql: SELECT g.rgn, COUNT(*) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1
    split: build
  - id: q5316019b90
    question: Break down the average order value during 2025 by customer segment.
    source: shop
    sql: SELECT c.seg_cd, ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1
    split: build
  - id: q7217d24918
    question: Which calendar month has the lowest average delivery time in France?
    source: shop
    sql: SELECT strftime('%Y-%m', o.ord_dt) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.ctry = 'France' GROUP BY 1 ORDER BY AVG(o.dlv_days), 1 LIMIT 1
    split: build
  - id: q3139304d9a
    question: Which way of paying trails the rest on total discount?
    source: shop
    sql: SELECT o.pay_mth FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1 ORDER BY ROUND(SUM(o.dsc_amt) / 100.0, 2), 1 LIMIT 1
    split: build
  - id: qe86210039d
    question: Which type of customer trails the rest on total markdown through marketplaces?
    source: shop
    sql: SELECT c.seg_cd FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1 ORDER BY ROUND(SUM(o.dsc_amt) / 100.0, 2), 1 LIMIT 1
    split: build
  - id: q1b0fdc4db6
    question: Which region has the lowest postage charged for cafés?
    source: shop
    sql: SELECT g.rgn FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1 ORDER BY ROUND(SUM(o.frt_amt) / 100.0, 2), 1 LIMIT 1
    split: gate
  - id: q624bf61402
    question: What is the number of orders for each customer segment in 2025?
    source: shop
    sql: SELECT c.seg_cd, COUNT(*) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1
    split: build
  - id: q7ae713d19a
    question: Which region trails the rest on number of orders during 2025?
    source: shop
    sql: SELECT g.rgn FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1 ORDER BY COUNT(*), 1 LIMIT 1
    split: build
  - id: qc0273f4616
    question: Break down the average order value by storefront.
    source: shop
    sql: SELECT o.chnl, ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1
    split: build
  - id: qf9973a19d6
    question: How high is the number of sign-ups?
    source: shop
    sql: SELECT COUNT(*) FROM dim_cust c WHERE c.is_tst = 0
    split: build
  - id: q2e52b1193b
    question: Which urgency has the highest average support rating?
    source: shop
    sql: SELECT t.pri FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 GROUP BY 1 ORDER BY AVG(NULLIF(t.csat, 0)) DESC, 1 LIMIT 1
    split: build
  - id: q0abb21e83f
    question: Show the amount refunded by sales channel for damaged goods.
    source: shop
    sql: SELECT o.chnl, ROUND(SUM(r.rfd_amt) / 100.0, 2) FROM fact_rtn r JOIN fact_rev o ON o.id = r.rev_id WHERE r.rsn_cd = 'DMG' GROUP BY 1
    split: test
  - id: qfc2a8da1cc
    question: Show the average order value by type of customer in the mobile app.
    source: shop
    sql: SELECT c.seg_cd, ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'APP' GROUP BY 1
    split: test
  - id: q18b9eada6d
    question: What is our average handling time for urgent tickets?
    source: shop
    sql: SELECT AVG(t.res_hrs) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND t.pri = 'P1'
    split: gate
  - id: q6f32eed980
    question: What is the number of complaints for each type of customer in 2025?
    source: shop
    sql: SELECT c.seg_cd, COUNT(*) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2025' GROUP BY 1
    split: test
  - id: q257407bf3d
    question: Which sales channel has the highest number of returns in 2024?
    source: shop
    sql: SELECT o.chnl FROM fact_rtn r JOIN fact_rev o ON o.id = r.rev_id WHERE strftime('%Y', r.rtn_dt) = '2024' GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT 1
    split: build
  - id: q52a559e500
    question: Which product trails the rest on number of units in stock for beans?
    source: shop
    sql: SELECT p.prod_nm FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id WHERE k.cat_nm = 'Beans' GROUP BY 1 ORDER BY SUM(i.qoh), 1 LIMIT 1
    split: build
  - id: q7479a54633
    question: Which cause has the highest number of returns?
    source: shop
    sql: SELECT r.rsn_cd FROM fact_rtn r GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT 1
    split: test
  - id: q110d5e2fb5
    question: Break down the margin for discontinued products by article.
    source: shop
    sql: SELECT p.prod_nm, ROUND(SUM(l.ln_amt - l.qty * p.unit_cst) / 100.0, 2) FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 AND p.eol = 1 GROUP BY 1
    split: build
  - id: qea4985cfaa
    question: I need the overall shipping income paid by card.
    source: shop
    sql: SELECT ROUND(SUM(o.frt_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC'
    split: gate
  - id: qf9ee345c4f
    question: What is the number of units in stock for each warehouse?
    source: shop
    sql: SELECT i.whs, SUM(i.qoh) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id GROUP BY 1
    split: test
  - id: qbae117c76e
    question: Which storefront trails the rest on number of returns?
    source: shop
    sql: SELECT o.chnl FROM fact_rtn r JOIN fact_rev o ON o.id = r.rev_id GROUP BY 1 ORDER BY COUNT(*), 1 LIMIT 1
    split: gate
  - id: qa9cece396c
    question: Show the number of registered customers by home city.
    source: shop
    sql: SELECT h.city, COUNT(*) FROM dim_cust c JOIN dim_geo h ON h.id = c.home_geo WHERE c.is_tst = 0 GROUP BY 1
    split: test
  - id: qc2c59850ab
    question: Show the total markdown by country where the customer lives through marketplaces.
    source: shop
    sql: SELECT h.ctry, ROUND(SUM(o.dsc_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1
    split: build
  - id: q1daf4f51f0
    question: Which country where the customer lives has the highest net sales on phones?
    source: shop
    sql: SELECT h.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'APP' GROUP BY 1 ORDER BY ROUND(SUM(o.amt) / 100.0, 2) DESC, 1 LIMIT 1
    split: build
  - id: q961719a230
    question: Break down the margin by article.
    source: shop
    sql: SELECT p.prod_nm, ROUND(SUM(l.ln_amt - l.qty * p.unit_cst) / 100.0, 2) FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1
    split: test
  - id: q1c4c753747
    question: What is the count of active customers for each country among café customers?
    source: shop
    sql: SELECT g.ctry, COUNT(DISTINCT o.cust) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1
    split: gate
  - id: qabf450a4ad
    question: Break down the number of pieces sold for the Moka Pot by storefront.
    source: shop
    sql: SELECT o.chnl, SUM(l.qty) FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 AND p.prod_nm = 'Moka Pot' GROUP BY 1
    split: gate
  - id: q708da38179
    question: Which way of paying trails the rest on shipping income in France?
    source: shop
    sql: SELECT o.pay_mth FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.ctry = 'France' GROUP BY 1 ORDER BY ROUND(SUM(o.frt_amt) / 100.0, 2), 1 LIMIT 1
    split: build
  - id: q90ef02bcf6
    question: Which priority has the highest average handling time during 2025?
    source: shop
    sql: SELECT t.pri FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2025' GROUP BY 1 ORDER BY AVG(t.res_hrs) DESC, 1 LIMIT 1
    split: build
  - id: qc2c61be189
    question: Give me the number of support requests in emergencies.
    source: shop
    sql: SELECT COUNT(*) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND t.pri = 'P1'
    split: build
  - id: qfb741a77bc
    question: Break down the number of orders paid by card by customer segment.
    source: shop
    sql: SELECT c.seg_cd, COUNT(*) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC' GROUP BY 1
    split: build
  - id: qf436fe440a
    question: Give me the shipping income for cafés.
    source: shop
    sql: SELECT ROUND(SUM(o.frt_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND c.seg_cd = 'CF'
    split: gate
  - id: q46196ad166
    question: Which home country trails the rest on total discount?
    source: shop
    sql: SELECT h.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1 ORDER BY ROUND(SUM(o.dsc_amt) / 100.0, 2), 1 LIMIT 1
    split: build
  - id: q561b502900
    question: Which home city has the lowest number of registered customers for cafés?
    source: shop
    sql: SELECT h.city FROM dim_cust c JOIN dim_geo h ON h.id = c.home_geo WHERE c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1 ORDER BY COUNT(*), 1 LIMIT 1
    split: test
  - id: q64a89dae9a
    question: Break down the number of units in stock where we must reorder by article.
    source: shop
    sql: SELECT p.prod_nm, SUM(i.qoh) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id WHERE i.qoh < i.rop GROUP BY 1
    split: build
  - id: q49477aa12c
    question: Name the way of paying that leads on postage charged in 2024.
    source: shop
    sql: SELECT o.pay_mth FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2024' GROUP BY 1 ORDER BY ROUND(SUM(o.frt_amt) / 100.0, 2) DESC, 1 LIMIT 1
    split: build
  - id: q3089b22212
    question: Name the type of customer that leads on average handling time during 2024.
    source: shop
    sql: SELECT c.seg_cd FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2024' GROUP BY 1 ORDER BY AVG(t.res_hrs) DESC, 1 LIMIT 1
    split: build
  - id: q8ef4b4fb20
    question: What is the net sales for each storefront for cafés?
    source: shop
    sql: SELECT o.chnl, ROUND(SUM(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1
    split: build
  - id: q85ba11e532
    question: Break down the revenue in Zurich by month.
    source: shop
    sql: SELECT strftime('%Y-%m', o.ord_dt), ROUND(SUM(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.city = 'Zürich' GROUP BY 1
    split: build
  - id: q72007c49c6
    question: How high is the average order value during 2025?
    source: shop
    sql: SELECT ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025'
    split: gate
  - id: qd23ed46a8f
    question: What is our number of registered customers for cafés?
    source: shop
    sql: SELECT COUNT(*) FROM dim_cust c WHERE c.is_tst = 0 AND c.seg_cd = 'CF'
    split: build
  - id: q0f872f70c8
    question: I need the overall average time to solve a ticket during 2025.
    source: shop
    sql: SELECT AVG(t.res_hrs) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2025'
    split: build
  - id: qb225f4c553
    question: Which type of customer trails the rest on average handling time for urgent tickets?
    source: shop
    sql: SELECT c.seg_cd FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND t.pri = 'P1' GROUP BY 1 ORDER BY AVG(t.res_hrs), 1 LIMIT 1
    split: gate
  - id: q4bb0698a69
    question: What is the count of active customers for each type of customer on phones?
    source: shop
    sql: SELECT c.seg_cd, COUNT(DISTINCT o.cust) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'APP' GROUP BY 1
    split: test
  - id: q1c51fa7070
    question: Which home city trails the rest on number of sign-ups for offices?
    source: shop
    sql: SELECT h.city FROM dim_cust c JOIN dim_geo h ON h.id = c.home_geo WHERE c.is_tst = 0 AND c.seg_cd = 'OF' GROUP BY 1 ORDER BY COUNT(*), 1 LIMIT 1
    split: test
  - id: qd51759afda
    question: Name the product line that leads on stock on hand in Hamburg.
    source: shop
    sql: SELECT k.cat_nm FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id WHERE i.whs = 'HAM' GROUP BY 1 ORDER BY SUM(i.qoh) DESC, 1 LIMIT 1
    split: gate
  - id: q15f7834cd2
    question: What is the average delivery time for each country where the customer lives in France?
    source: shop
    sql: SELECT h.ctry, AVG(o.dlv_days) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.ctry = 'France' GROUP BY 1
    split: test
  - id: q3c6416a494
    question: Show the revenue by storefront paid by card.
    source: shop
    sql: SELECT o.chnl, ROUND(SUM(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC' GROUP BY 1
    split: test
  - id: qa9bd7a1bc9
    question: Break down the order volume during 2025 by market.
    source: shop
    sql: SELECT g.ctry, COUNT(*) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1
    split: test
  - id: q8c6d01b5a5
    question: Break down the number of sign-ups among office customers by marketing source.
    source: shop
    sql: SELECT c.acq_src, COUNT(*) FROM dim_cust c WHERE c.is_tst = 0 AND c.seg_cd = 'OF' GROUP BY 1
    split: gate
  - id: q3b2f74fac8
    question: Show the average handling time by customer segment.
    source: shop
    sql: SELECT c.seg_cd, AVG(t.res_hrs) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 GROUP BY 1
    split: gate
  - id: q2c155c4f5a
    question: Which priority trails the rest on number of complaints in 2024?
    source: shop
    sql: SELECT t.pri FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2024' GROUP BY 1 ORDER BY COUNT(*), 1 LIMIT 1
    split: build
  - id: qdf62dcc390
    question: Which type of customer has the highest margin for discontinued products?
    source: shop
    sql: SELECT c.seg_cd FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 AND p.eol = 1 GROUP BY 1 ORDER BY ROUND(SUM(l.ln_amt - l.qty * p.unit_cst) / 100.0, 2) DESC, 1 LIMIT 1
    split: test
  - id: q18a65da51c
    question: Which payment method trails the rest on total markdown in France?
    source: shop
    sql: SELECT o.pay_mth FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.ctry = 'France' GROUP BY 1 ORDER BY ROUND(SUM(o.dsc_amt) / 100.0, 2), 1 LIMIT 1
    split: gate
  - id: q04abdd6cd7
    question: Name the sales channel that leads on amount refunded.
    source: shop
    sql: SELECT o.chnl FROM fact_rtn r JOIN fact_rev o ON o.id = r.rev_id GROUP BY 1 ORDER BY ROUND(SUM(r.rfd_amt) / 100.0, 2) DESC, 1 LIMIT 1
    split: gate
  - id: q62345e4820
    question: Break down the total discount during 2024 by calendar month.
    source: shop
    sql: SELECT strftime('%Y-%m', o.ord_dt), ROUND(SUM(o.dsc_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2024' GROUP BY 1
    split: build
  - id: qfa85684506
    question: Which product line has the highest stock value?
    source: shop
    sql: SELECT k.cat_nm FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id GROUP BY 1 ORDER BY ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2) DESC, 1 LIMIT 1
    split: build
  - id: q8aef322cd6
    question: What is the number of orders for each customer segment through marketplaces?
    source: shop
    sql: SELECT c.seg_cd, COUNT(*) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1
    split: build
  - id: q464479ae45
    question: Which storefront trails the rest on number of returns in 2025?
    source: shop
    sql: SELECT o.chnl FROM fact_rtn r JOIN fact_rev o ON o.id = r.rev_id WHERE strftime('%Y', r.rtn_dt) = '2025' GROUP BY 1 ORDER BY COUNT(*), 1 LIMIT 1
    split: build
  - id: q6981fc0a93
    question: Which country has the lowest number of orders on credit cards?
    source: shop
    sql: SELECT g.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC' GROUP BY 1 ORDER BY COUNT(*), 1 LIMIT 1
    split: build
  - id: qd78db8f9b5
    question: Which article trails the rest on stock on hand in Hamburg?
    source: shop
    sql: SELECT p.prod_nm FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id WHERE i.whs = 'HAM' GROUP BY 1 ORDER BY SUM(i.qoh), 1 LIMIT 1
    split: build
  - id: q038e713635
    question: Break down the order volume in 2024 by country.
    source: shop
    sql: SELECT g.ctry, COUNT(*) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2024' GROUP BY 1
    split: build
  - id: q405ad3ed49
    question: What is our average satisfaction?
    source: shop
    sql: SELECT AVG(NULLIF(t.csat, 0)) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0
    split: build
  - id: qc971c3b5da
    question: Show the number of sign-ups by home city for offices.
    source: shop
    sql: SELECT h.city, COUNT(*) FROM dim_cust c JOIN dim_geo h ON h.id = c.home_geo WHERE c.is_tst = 0 AND c.seg_cd = 'OF' GROUP BY 1
    split: build
  - id: qb5196bbdf8
    question: Break down the average order value through marketplaces by region.
    source: shop
    sql: SELECT g.rgn, ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1
    split: build
  - id: q7dfcde278f
    question: Which priority trails the rest on average handling time during 2024?
    source: shop
    sql: SELECT t.pri FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2024' GROUP BY 1 ORDER BY AVG(t.res_hrs), 1 LIMIT 1
    split: gate
  - id: qdcaed9fe25
    question: Which type of customer trails the rest on net sales in Zurich?
    source: shop
    sql: SELECT c.seg_cd FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.city = 'Zürich' GROUP BY 1 ORDER BY ROUND(SUM(o.amt) / 100.0, 2), 1 LIMIT 1
    split: build
  - id: qac7f05ee72
    question: What is the net sales for each territory?
    source: shop
    sql: SELECT g.rgn, ROUND(SUM(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1
    split: build
  - id: q52146303d7
    question: Show the average satisfaction by customer segment during 2025.
    source: shop
    sql: SELECT c.seg_cd, AVG(NULLIF(t.csat, 0)) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2025' GROUP BY 1
    split: build
  - id: q47964c8d85
    question: Give me the average order value on credit cards.
    source: shop
    sql: SELECT ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC'
    split: build
  - id: qb434d83749
    question: What is the shipping income for each region during 2025?
    source: shop
    sql: SELECT g.rgn, ROUND(SUM(o.frt_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1
    split: build
  - id: qb23ea15c3e
    question: Which country has the lowest total discount in the mobile app?
    source: shop
    sql: SELECT g.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'APP' GROUP BY 1 ORDER BY ROUND(SUM(o.dsc_amt) / 100.0, 2), 1 LIMIT 1
    split: build
  - id: qe59a4455e3
    question: Give me the margin for the Moka Pot.
    source: shop
    sql: SELECT ROUND(SUM(l.ln_amt - l.qty * p.unit_cst) / 100.0, 2) FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 AND p.prod_nm = 'Moka Pot'
    split: gate
  - id: qe7ef9027a7
    question: Give me the capital tied up in stock for beans.
    source: shop
    sql: SELECT ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id WHERE k.cat_nm = 'Beans'
    split: build
  - id: q2452909c33
    question: What is the number of buyers for each region?
    source: shop
    sql: SELECT g.rgn, COUNT(DISTINCT o.cust) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1
    split: test
  - id: qd65d0f3fe4
    question: Give me the average support rating during 2024.
    source: shop
    sql: SELECT AVG(NULLIF(t.csat, 0)) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2024'
    split: build
  - id: q941d9f2110
    question: Show the average support rating by urgency for offices.
    source: shop
    sql: SELECT t.pri, AVG(NULLIF(t.csat, 0)) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND c.seg_cd = 'OF' GROUP BY 1
    split: build
  - id: qac7a16dbb7
    question: Show the average lead time by month on credit cards.
    source: shop
    sql: SELECT strftime('%Y-%m', o.ord_dt), AVG(o.dlv_days) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC' GROUP BY 1
    split: build
  - id: q162178f337
    question: Which sales channel has the lowest postage charged during 2025?
    source: shop
    sql: SELECT o.chnl FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1 ORDER BY ROUND(SUM(o.frt_amt) / 100.0, 2), 1 LIMIT 1
    split: test
  - id: q1e6560ba22
    question: Break down the stock on hand where we must reorder by product category.
    source: shop
    sql: SELECT k.cat_nm, SUM(i.qoh) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id WHERE i.qoh < i.rop GROUP BY 1
    split: gate
