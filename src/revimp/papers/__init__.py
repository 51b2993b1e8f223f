"""From the tables of a paper to claims: `read` finds them, `match` ties them to quantities, and `write` adds them."""
