"""One reader per format. Each turns a file into blocks: tables of text cells, and the prose between them."""
