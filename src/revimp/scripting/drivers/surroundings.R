# What a script finds around it: no screen, nobody at the keyboard, and no way out of its copy by setwd().

MOST_PRINTS <- 2000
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

# Keeps the numbers among a call's arguments, and the texts that the script did not spell out, which may label them.
remember <- function(arguments, code) {
  unnamed <- if (is.null(names(arguments))) seq_along(arguments) else which(names(arguments) %in% c("", "x"))
  for (i in unnamed) {
    value <- arguments[[i]]
    written <- if (length(code) == length(arguments)) code[[i]]
    joined <- is.call(written) && deparse(written[[1]])[1] %in% c("paste", "paste0", "sprintf")
    if ((is.character(value) || is.factor(value)) && length(value) == 1) {
      if (!is.character(written) && !joined) run$parts <- c(run$parts, json_text(as.character(value)))
    } else {
      run$parts <- c(run$parts, json_found(value))
    }
  }
}

record_print <- function(site) {
  if (length(run$parts) && length(run$prints) < MOST_PRINTS) {
    site <- paste(run$statement, substr(site, 1, 200))
    run$prints <- c(run$prints, json_object(site = json_text(site), parts = json_list(run$parts)))
  }
  run$parts <- NULL
}

# A function such as cat(), which also records what it is given.
printing <- function(name) {
  original <- get(name, baseenv())
  function(...) {
    run$printing <- run$printing + 1
    arguments <- tryCatch(list(...), finally = run$printing <- run$printing - 1)
    shown <- if (name == "print") seq_len(min(1, length(arguments))) else seq_along(arguments)
    remember(arguments[shown], as.list(substitute(list(...)))[-1][shown])
    record_print(paste(deparse(sys.call(), nlines = 3), collapse = ""))
    original(...)
  }
}

# A function such as paste(), whose arguments count as printed if its result is.
joining <- function(name) {
  original <- get(name, baseenv())
  function(...) {
    if (run$printing > 0) remember(list(...), as.list(substitute(list(...)))[-1])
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
  options(device = off_screen)
  # Only the script's own code sees these. Packages keep the originals.
  masks <- list(
    readline = waits_for_input, file.choose = waits_for_input, choose.files = waits_for_input, stdin = waits_for_input,
    x11 = off_screen, X11 = off_screen, windows = off_screen, quartz = off_screen, win.graph = off_screen,
    View = nothing, browseURL = nothing, help = nothing, `?` = nothing,
    install.packages = skip_installing, update.packages = skip_installing,
    sys.nframe = function() if (identical(parent.frame(), globalenv())) 0L else sys.parent(),
    print = printing("print"), cat = printing("cat"), message = printing("message"),
    paste = joining("paste"), paste0 = joining("paste0"), sprintf = joining("sprintf")
  )
  attach(masks, name = "revimp", warn.conflicts = FALSE)
}
