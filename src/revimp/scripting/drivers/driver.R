# Serves revimp's requests to run an R script: one fork for each. It needs nothing beyond base R.

# The driver's own names stay out of the global environment, which belongs to the script.
local(envir = new.env(parent = .BaseNamespaceEnv), {
  drivers <- Sys.getenv("REVIMP_DRIVERS")
  scratch <- Sys.getenv("REVIMP_SCRATCH")
  for (file in c("seeds.R", "values.R", "surroundings.R", "run.R")) {
    sys.source(file.path(drivers, file), environment(), keep.source = FALSE, toplevel.env = environment())
  }
  if (!l10n_info()$`UTF-8`) {
    for (locale in c("C.UTF-8", "en_US.UTF-8")) if (nzchar(suppressWarnings(Sys.setlocale("LC_CTYPE", locale)))) break
  }
  plan <- eval(parse(file.path(scratch, "plan"), encoding = "UTF-8", keep.source = FALSE))

  # Loading does not attach, so the script's own calls of library() still settle which name masks which.
  preload <- function() {
    paths <- readRDS(file.path(scratch, "libraries.rds"))
    paths <- paths[!startsWith(paths, scratch) & basename(paths) != "here"]
    # These start threads or other interpreters, which do not survive a fork.
    if (any(basename(paths) %in% c("rJava", "reticulate", "tcltk", "torch", "arrow"))) return()
    replace_seed_arguments(named_packages())  # first, so that other packages import the changed functions
    for (path in rev(paths)) try(loadNamespace(basename(path), c(dirname(path), .libPaths())), silent = TRUE)
  }

  watch_seeds()
  change_surroundings()
  # R compiles a function when it is first used, which would otherwise load the compiler in every fork.
  invisible(compiler::cmpfun(function(x) for (i in x) if (i > 1) c(i, x[i])))

  requests <- fifo(file.path(scratch, "requests"), "r", blocking = TRUE)
  while (length(request <- readLines(requests, 1))) {
    words <- strsplit(request, " ")[[1]]
    if (words[1] == "preload") {
      preload()
    } else {
      fork <- parallel::mcparallel(try(run_script(words[1] == "replaced", as.numeric(words[2]))), mc.set.seed = FALSE)
      suppressWarnings(parallel::mccollect(fork))
    }
    answers <- fifo(file.path(scratch, "answers"), "w", blocking = TRUE)
    writeLines("done", answers)
    close(answers)
  }
})
