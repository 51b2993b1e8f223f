# Describes R's numbers, vectors and tables to revimp, in JSON.

MOST_FOUND_ROWS <- 500
MOST_FOUND_CELLS <- 2000
MOST_CELLS <- 100000

json_texts <- function(texts) {
  texts <- iconv(enc2utf8(paste0(texts)), "UTF-8", "UTF-8", sub = "?")
  sprintf('"%s"', gsub("[\001-\037]", " ", gsub('(["\\\\])', "\\\\\\1", texts)))
}
json_text <- function(text) if (is.null(text)) "null" else json_texts(text)
json_list <- function(items) paste0("[", paste(items, collapse = ","), "]")
json_object <- function(...) paste0("{", paste0('"', names(c(...)), '":', c(...), collapse = ","), "}")

is_number <- function(x) is.numeric(x) && !inherits(x, "integer64")

json_column <- function(name, column) {
  if (is_number(column)) {
    numbers <- as.double(unclass(column))
    texts <- ifelse(is.finite(numbers), sprintf("%.17g", numbers), "null")
    json_object(name = json_text(name), numbers = json_list(texts))
  } else if (is.character(column) || is.factor(column)) {
    json_object(name = json_text(name), texts = json_list(json_texts(as.character(column))))
  }
}

labels_or_positions <- function(labels, count) {
  if (is.null(labels)) labels <- rep("", count)
  as.character(ifelse(labels %in% "", seq_len(count), labels))
}

# The table that such an object prints.
table_within <- function(x) {
  if (inherits(x, "varImp.train")) return(x$importance)
  is_summary <- is.list(x) && any(startsWith(class(x), "summary."))
  if (is_summary && is.matrix(x[["coefficients"]])) return(x[["coefficients"]])
  plain_list <- is.list(x) && !is.object(x) && !is.null(names(x)) && length(x) <= MOST_CELLS
  if (plain_list && all(vapply(x, function(each) is_number(each) && length(each) == 1, NA))) {
    return(vapply(x, function(each) as.double(each), 0))
  }
  x
}

# NULL for what is no number, vector or table of numbers, or is too large.
json_shape <- function(x, found = TRUE) {
  x <- table_within(x)
  if (!(is.data.frame(x) || is_number(x)) || length(dim(x)) > 2) return(NULL)
  cells <- NROW(x) * NCOL(x)
  too_large <- if (found) cells > MOST_FOUND_CELLS || NROW(x) > MOST_FOUND_ROWS else cells > MOST_CELLS
  if (cells == 0 || too_large) return(NULL)
  if (length(dim(x)) == 2) {
    columns <- if (is.data.frame(x)) as.list(x) else lapply(seq_len(ncol(x)), function(j) unclass(x)[, j])
    names <- labels_or_positions(colnames(x), ncol(x))
    plain <- lengths(columns) == nrow(x)
    if (!any(vapply(columns[plain], is_number, NA))) return(NULL)
    columns <- unlist(Map(json_column, names[plain], columns[plain]), use.names = FALSE)
    rows <- labels_or_positions(rownames(x), nrow(x))
  } else {
    columns <- json_column(NULL, x)
    rows <- if (length(x) > 1 || !is.null(names(x))) labels_or_positions(names(x), length(x))
  }
  json_object(rows = if (is.null(rows)) "null" else json_list(json_texts(rows)), columns = json_list(columns))
}

json_found <- function(x) tryCatch(json_shape(x), error = function(error) NULL)

found_variables <- function() {
  names <- sort(ls(globalenv(), sorted = FALSE), method = "radix")
  names <- names[names == make.names(names)]
  sapply(names, function(name) json_found(get(name, globalenv())), simplify = FALSE)
}

asked_value <- function(code) {
  value <- eval(parse(text = code, keep.source = FALSE), globalenv())
  shape <- json_shape(value, found = FALSE)
  if (is.null(shape)) {
    stop("It is a ", class(value)[1], ". Give a number, or a vector or table of 1 to 100,000 numbers.", call. = FALSE)
  }
  shape
}
