# What a script finds around it: no screen, nobody at the keyboard, and no way out of its copy by setwd().

MOST_PRINTS <- 2000
LONG_AGO <- .POSIXct(1)
true_setwd <- base::setwd

note <- function(...) run$notes <- c(run$notes, paste0(...))

within_scratch <- function(path) {
  dir.exists(path) && startsWith(normalizePath(path), paste0(scratch, "/"))
}

# A folder outside the copy is the author's, or else the user's own. The copy's folder of that name takes its place.
change_folder <- function(dir) {
  dir <- tryCatch(as.character(dir)[1], error = function(error) NA)  # it may ask RStudio where the script is
  if (!is.na(dir) && within_scratch(dir)) return(invisible(true_setwd(dir)))
  target <- if (is.na(dir)) dirname(run$chunk$path) else getwd()
  if (grepl("^([A-Za-z]:|[~/\\\\])", dir)) {
    parts <- strsplit(dir, "[/\\\\]+")[[1]]
    ends <- vapply(seq_along(parts), function(i) paste(c(plan$copy, parts[i:length(parts)]), collapse = "/"), "")
    target <- c(Filter(within_scratch, ends), run$chunk$folder)[1]
  }
  note("The change of folder ", if (!is.na(dir)) paste0("to ", dir, " "), "at ", run$line, ", was skipped.")
  invisible(true_setwd(target))
}

# The path to open. A write to an existing file outside the scratch folder goes to a copy, which later reads see too.
spared <- function(path, writes = TRUE) {
  if (!is.character(path) || length(path) != 1 || !file.exists(path) || dir.exists(path)) return(path)
  full <- normalizePath(path)
  if (startsWith(full, paste0(scratch, "/")) || grepl("^/(dev|proc)/", path)) return(path)
  copy <- paste0(scratch, "/work/outside", full)
  if (writes && !file.exists(copy)) {
    dir.create(dirname(copy), showWarnings = FALSE, recursive = TRUE)
    file.copy(full, copy)
    run$spared[full] <- copy
    Sys.setFileTime(copy, LONG_AGO)
  }
  if (file.exists(copy)) copy else path
}

note_spared_files <- function() {
  for (path in names(run$spared)) {
    if (isTRUE(file.mtime(run$spared[[path]]) > LONG_AGO)) {
      note("The script's write to ", path, ", outside its folder, went to a copy.")
    }
  }
}

spare_outside_files <- function() {
  # A connection with no mode yet may still be opened for writing.
  for (name in c("file", "gzfile", "bzfile", "xzfile")) {
    begin_with(name, baseenv(), bquote(description <- .(spared)(description, !grepl("^r[tb]?$", open))))
  }
  begin_with("pdf", asNamespace("grDevices"), bquote(if (!missing(file)) file <- .(spared)(file)))
  for (name in c("png", "jpeg", "tiff", "svg")) {
    begin_with(name, asNamespace("grDevices"), bquote(filename <- .(spared)(filename)))
  }
  setHook(packageEvent("data.table", "onLoad"), function(...) {
    begin_with("fwrite", asNamespace("data.table"), bquote(file <- .(spared)(file)))
    begin_with("fread", asNamespace("data.table"), bquote({
      if (!missing(input)) input <- .(spared)(input, FALSE)
      if (!missing(file)) file <- .(spared)(file, FALSE)
    }))
  })
}

waits_for_input <- function(...) stop("It waits for input.", call. = FALSE)
off_screen <- function(...) grDevices::pdf(NULL)
nothing <- function(...) invisible()
skip_installing <- function(...) invisible(note("The installation at ", run$line, ", was skipped."))

end_script <- function(save = "default", status = 0, runLast = TRUE) {
  if (status != 0) stop("It quit with status ", status, ".", call. = FALSE)
  invokeRestart("end_of_file")
}

script_arguments <- function(trailingOnly = FALSE) {
  own <- as.character(plan$arguments)
  if (trailingOnly) own else c("R", "--no-echo", paste0("--file=", run$chunk$path), if (length(own)) "--args", own)
}

is_text <- function(value) is.character(value) || is.factor(value)

# In paste(inputs, scores), the texts label the numbers.
labelled <- function(value, texts) {
  texts <- texts[lengths(texts) == length(value)]
  if (!is_number(value) || !is.null(dim(value)) || !is.null(names(value)) || !length(texts)) return(value)
  structure(value, names = do.call(paste, unname(texts)))
}

# A call's unnamed arguments, as revimp's parts of a print. Each keeps its position.
parts_of <- function(arguments, code, joined = FALSE) {
  unnamed <- if (is.null(names(arguments))) seq_along(arguments) else which(names(arguments) %in% c("", "x"))
  texts <- if (joined) Filter(function(value) is_text(value) && length(value) > 1, arguments[unnamed])
  vapply(unnamed, FUN.VALUE = "", function(i) {
    value <- labelled(arguments[[i]], texts)
    is_label <- is_text(value) && length(value) == 1
    if (!is_label) return(c(json_found(value), "null")[1])
    if (joins_text(code[[i]])) return("null")
    if (is.character(code[[i]])) json_list(json_text(value)) else json_text(value)
  })
}

joins_text <- function(code) is.call(code) && deparse(code[[1]])[1] %in% c("paste", "paste0", "sprintf")

record_print <- function(site, parts) {
  if (any(startsWith(as.character(parts), "{")) && length(run$prints) < MOST_PRINTS) {
    site <- paste(run$statement, substr(site, 1, 200))
    run$prints <- c(run$prints, json_object(site = json_text(site), parts = json_list(parts)))
  }
}

# Evaluates `code`, and returns its value with the parts that paste() and its kin were given in `frame` meanwhile.
listening_to <- function(frame, code) {
  outer <- run$listener
  on.exit(run$listener <- outer)
  run$listener <- list(frame = frame)
  list(value = code, parts = run$listener$parts)
}

# A function such as cat(), which also records what it is given.
printing <- function(name) {
  original <- get(name, baseenv())
  function(...) {
    heard <- listening_to(parent.frame(), list(...))
    record_call(sys.call(), heard, as.list(substitute(list(...)))[-1])
    original(...)
  }
}

# It keeps the arguments of print(), so that the script can give it S4 methods.
recording_print <- function(x, ...) {
  record_call(sys.call(), listening_to(parent.frame(), list(x)), list(substitute(x)))
  print(x, ...)
}

record_call <- function(call, heard, code) {
  record_print(paste(deparse(call, nlines = 3), collapse = ""), c(parts_of(heard$value, code), heard$parts))
}

# A function such as paste(), whose arguments count as printed if its result is.
joining <- function(name) {
  original <- get(name, baseenv())
  function(...) {
    if (identical(parent.frame(), run$listener$frame)) {
      parts <- parts_of(list(...), as.list(substitute(list(...)))[-1], joined = TRUE)
      run$listener$parts <- c(run$listener$parts, parts)
    }
    original(...)
  }
}

change_surroundings <- function() {
  for (name in c("quit", "q")) rebind(name, end_script, baseenv())
  rebind("setwd", change_folder, baseenv())
  rebind("commandArgs", script_arguments, baseenv())
  rebind("install.packages", skip_installing, asNamespace("utils"))
  begin_with("file", baseenv(), bquote(if (identical(description, "stdin")) .(waits_for_input)()))
  begin_with("scan", baseenv(), bquote(if (identical(file, "") && missing(text)) .(waits_for_input)()))
  setHook(packageEvent("knitr", "onLoad"), function(...) {
    begin_with("kable", asNamespace("knitr"), bquote(.(record_print)("kable", .(json_found)(x))))
  })
  spare_outside_files()
  options(device = off_screen)
  # Only the script's own code sees these. Packages keep the originals.
  masks <- list(
    readline = waits_for_input, file.choose = waits_for_input, choose.files = waits_for_input, stdin = waits_for_input,
    x11 = off_screen, X11 = off_screen, windows = off_screen, quartz = off_screen, win.graph = off_screen,
    View = nothing, browseURL = nothing, help = nothing, `?` = nothing,
    install.packages = skip_installing, update.packages = skip_installing,
    sys.nframe = function() if (identical(parent.frame(), globalenv())) 0L else sys.parent(),
    print = recording_print, cat = printing("cat"), message = printing("message"),
    paste = joining("paste"), paste0 = joining("paste0"), sprintf = joining("sprintf")
  )
  attach(masks, name = "revimp", warn.conflicts = FALSE)
}
