# Prints the versions of R and of the packages that the scripts name, and one checksum for all other packages.

installed <- installed.packages(noCache = TRUE)[, "Version"]
installed <- installed[!duplicated(names(installed))]
files <- Filter(file.exists, commandArgs(trailingOnly = TRUE))
code <- paste(unlist(lapply(files, readLines, warn = FALSE)), collapse = "\n")
uses <- gregexpr("(library|require|p_load)\\([^)]*|[A-Za-z0-9.]+::", code, useBytes = TRUE)
named <- intersect(unlist(strsplit(regmatches(code, uses)[[1]], "[^A-Za-z0-9.]+")), names(installed))

listing <- tempfile()
writeLines(sort(paste(names(installed), installed), method = "radix"), listing)
versions <- c(paste("R", getRversion()), paste(named, installed[named]))
cat(paste(versions, collapse = ", "), "; all packages: ", substr(tools::md5sum(listing), 1, 8), "\n", sep = "")
