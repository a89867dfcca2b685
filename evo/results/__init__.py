"""The whole results of queries, kept by name so that later queries and programs can use them."""
