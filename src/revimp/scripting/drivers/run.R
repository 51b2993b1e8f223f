# One run of the script, in a fork of its own.

ASSIGNMENTS <- c("<-", "=", "<<-")

run <- new.env()
run$statement <- 0

named_packages <- function() {
  helpers <- list.files(plan$copy, "[.][Rr]$", recursive = TRUE, full.names = TRUE)
  code <- c(vapply(plan$chunks, function(chunk) chunk$code, ""), unlist(lapply(helpers, readLines, warn = FALSE)))
  words <- unique(unlist(strsplit(code, "[^A-Za-z0-9.]+", useBytes = TRUE)))
  intersect(words, c(list.files(.libPaths()), loadedNamespaces()))
}

move_to <- function(line, code) {
  run$line <- line
  run$place <- paste0(line, ": ", trimws(code))
  run$warning <- NULL
  writeLines(run$place, file.path(scratch, "place"))
}

assigned_name <- function(statement) {
  assigns <- is.call(statement) && is.name(statement[[1]]) && as.character(statement[[1]]) %in% ASSIGNMENTS
  if (assigns && (is.name(statement[[2]]) || is.character(statement[[2]]))) as.character(statement[[2]]) else ""
}

# An assignment that builds on the name's last value, such as n <- n + 1, is left as it is.
is_overridden <- function(statement) {
  name <- assigned_name(statement)
  name %in% names(plan$settings) && !name %in% all.vars(statement[[3]])
}

parse_chunk <- function(chunk) {
  lines <- c(rep("", chunk$line - 1), strsplit(chunk$code, "\n", fixed = TRUE)[[1]])
  statements <- tryCatch(parse(text = lines, keep.source = TRUE, encoding = "UTF-8"), error = function(error) {
    number <- as.integer(c(regmatches(error$message, regexec("^<text>:([0-9]+)", error$message))[[1]], 0, 1)[2])
    move_to(paste0(chunk$name, ", line ", max(number, 1)), lines[min(max(number, 1), length(lines))])
    stop(sub("^<text>:[0-9]+:[0-9]+: ([^\n]*).*", "R cannot read this: \\1.", error$message), call. = FALSE)
  })
  numbers <- vapply(attr(statements, "srcref"), function(reference) reference[1], 0L)
  list(statements = parse(text = lines, keep.source = FALSE, encoding = "UTF-8"), numbers = numbers, lines = lines)
}

require_settings_used <- function(parsed) {
  statements <- unlist(lapply(parsed, function(each) as.list(each$statements)))
  known <- c(vapply(Filter(is_overridden, statements), assigned_name, ""), names(plan$params))
  for (name in setdiff(names(plan$settings), known)) {
    run$place <- paste0("set.", name)
    stop("The script has no top-level assignment to ", name, ".", call. = FALSE)
  }
}

# A statement that only plots may draw without a seed, since no result rests on it.
notice_draws <- function(statement) {
  if (drew_without_seed() && is.null(run$unseeded)) {
    names <- all.names(statement)
    plots <- any(grepl("plot|^(ggsave|points|lines)$", names))
    if (!plots || any(names %in% ASSIGNMENTS)) run$unseeded <- run$line
  }
}

# message(error) and warning(error) only show an error. They would not stop the script, so we must not catch them.
show_error_only <- function(error) {
  restart <- computeRestarts()[[1]]
  if (restart[[1]] %in% c("muffleMessage", "muffleWarning")) {
    cat(conditionMessage(error), "\n", file = stderr())
    invokeRestart(restart)
  }
}

evaluate <- function(statement) withCallingHandlers(withVisible(eval(statement, globalenv())), error = show_error_only)

run_statement <- function(statement) {
  run$statement <- run$statement + 1
  on.exit(notice_draws(statement))
  if (is_overridden(statement)) {
    name <- assigned_name(statement)
    return(assign(name, plan$settings[[name]], globalenv()))
  }
  heard <- listening_to(if (joins_text(statement)) globalenv(), evaluate(statement))
  result <- heard$value
  if (result$visible) {
    record_print("", c(json_found(result$value), heard$parts))
    if (isS4(result$value)) methods::show(result$value) else print(result$value)
  }
}

uses_knitr <- function(chunk) chunk$in_document && isNamespaceLoaded("knitr")

chunk_option <- function(chunk, name, default) {
  own <- as.list(str2lang(paste0("list(", chunk$options, ")")))[[name]]
  if (!is.null(own)) return(!isFALSE(eval(own, globalenv())))
  # Only `eval` is taken from the document's defaults: knitr's own for `error` is not R Markdown's.
  if (name == "eval" && uses_knitr(chunk)) !isFALSE(knitr::opts_chunk$get(name)) else default
}

run_chunk <- function(chunk, parsed) {
  move_to(paste0(chunk$name, ", line ", max(chunk$line - 1, 1)), chunk$options)
  root <- if (uses_knitr(chunk)) knitr::opts_knit$get("root.dir")
  if (!is.null(root) && !identical(root, run$root)) change_folder(run$root <- root)
  if (!chunk_option(chunk, "eval", TRUE)) return()
  may_fail <- chunk_option(chunk, "error", FALSE)
  folder <- getwd()
  for (i in seq_along(parsed$statements)) {
    move_to(paste0(chunk$name, ", line ", parsed$numbers[i]), parsed$lines[parsed$numbers[i]])
    if (may_fail) try(run_statement(parsed$statements[[i]])) else run_statement(parsed$statements[[i]])
  }
  # knitr goes back to the document's folder after each chunk.
  if (grepl("[.][rq]md$", chunk$name, ignore.case = TRUE)) true_setwd(folder)
}

run_files <- function() {
  # A chunk that knitr would skip need not be R, so its error waits until it runs.
  parsed <- lapply(plan$chunks, function(chunk) {
    if (chunk$in_document) tryCatch(parse_chunk(chunk), error = function(error) NULL) else parse_chunk(chunk)
  })
  require_settings_used(parsed)
  if (length(plan$params)) {
    given <- intersect(names(plan$settings), names(plan$params))
    assign("params", replace(plan$params, given, plan$settings[given]), globalenv())
  }
  paths <- vapply(plan$chunks, function(chunk) chunk$path, "")
  for (path in unique(paths)) {
    own <- which(paths == path)
    true_setwd(plan$chunks[[own[1]]]$folder)
    withRestarts(end_of_file = nothing, for (i in own) {
      run$chunk <- plan$chunks[[i]]
      run_chunk(run$chunk, if (is.null(parsed[[i]])) parse_chunk(run$chunk) else parsed[[i]])
    })
  }
}

take_values <- function() {
  if (plan$find_values) return(found_variables())
  sapply(names(plan$values), simplify = FALSE, function(name) {
    move_to(paste0("values.", name), plan$values[[name]])
    on.exit(notice_draws(NULL))
    asked_value(plan$values[[name]])
  })
}

replace_seeds_here_and_in_workers <- function(offset) {
  seeds$offset <- offset
  if (!length(seeds$changed_packages)) replace_seed_arguments(named_packages())
  profiles <- c(Sys.getenv("R_PROFILE_USER"), file.path(c(plan$copy, "~"), ".Rprofile"))
  Sys.setenv(REVIMP_OFFSET = sprintf("%.0f", offset), REVIMP_OWN_PROFILE = c(profiles[file.exists(profiles)], "")[1])
  Sys.setenv(R_PROFILE_USER = file.path(drivers, "worker.R"))
}

run_script <- function(replacing, number) {
  if (replacing) replace_seeds_here_and_in_workers(number)
  start_generator(number)
  options(warn = max(getOption("warn"), 1))
  failure <- "null"
  variables <- tryCatch(
    withCallingHandlers(warning = function(warning) run$warning <- conditionMessage(warning), {
      run_files()
      take_values()
    }),
    error = function(error) {
      # R names a missing file in a warning, just before the error.
      message <- paste(c(conditionMessage(error), run$warning), collapse = ": ")
      failure <<- json_object(place = json_text(run$place), message = json_text(message))
      list()
    }
  )
  variables <- unlist(variables)
  note_spared_files()
  result <- json_object(
    variables = json_list(sprintf("[%s,%s]", json_texts(names(variables)), variables)),
    prints = json_list(run$prints),
    notes = json_list(json_texts(run$notes)),
    unseeded = json_text(run$unseeded),
    failure = failure
  )
  libraries <- vapply(setdiff(loadedNamespaces(), "base"), getNamespaceInfo, "", "path")
  saveRDS(libraries, file.path(scratch, "libraries.rds"), compress = FALSE)
  writeLines(result, file.path(scratch, "result.json"), useBytes = TRUE)
  flush(stdout())
}
