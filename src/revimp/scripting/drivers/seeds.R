# Replaces every seed, and notices draws from a generator that nothing has seeded.

SEED_RANGE <- 2^31 - 2^20
SEED_ARGUMENTS <- c("seed", "random_seed", "random.seed", "random_state", "rng_seed", "rseed")
# These have generators of their own, and are often called through another package, such as caret.
OWN_GENERATORS <- c("ranger", "lightgbm", "xgboost", "grf", "randomForestSRC", "h2o", "catboost", "dqrng")

seeds <- new.env()
seeds$offset <- NULL  # what is added to each seed; NULL as written
seeds$issued <- numeric()
seeds$changed_packages <- character()
true_set_seed <- base::set.seed

# A seed that was replaced on its way into a function stays as it is when that function hands it to set.seed().
replaced <- function(seed) {
  whole <- is.numeric(seed) && length(seed) == 1 && is.finite(seed) && seed == round(seed)
  if (is.null(seeds$offset) || !whole || abs(seed) %in% seeds$issued) return(seed)
  new <- (abs(seed) + seeds$offset) %% SEED_RANGE + 1
  seeds$issued <- c(new, utils::head(seeds$issued, 999))
  as.integer(if (seed < 0) -new else new)
}

replaced_in_list <- function(params) {
  if (!is.list(params) || is.null(seeds$offset)) return(params)
  own <- grepl("(^|_)seed$|^random_state$", names(params))
  params[own] <- lapply(params[own], replaced)
  params
}

# Puts `code` before the body of a function, wherever R looks that function up.
begin_with <- function(name, home, code) {
  changed <- get(name, home)
  body(changed) <- call("{", code, body(changed))
  attached <- paste0("package:", environmentName(home))
  for (place in c(home, if (attached %in% search()) as.environment(attached))) {
    if (exists(name, place, inherits = FALSE)) rebind(name, changed, place)
  }
}

rebind <- function(name, value, place) {
  unlockBinding(name, place)
  assign(name, value, place)
  lockBinding(name, place)
}

generator_state <- function() get0(".Random.seed", globalenv(), inherits = FALSE)[-1]

start_generator <- function(seed) {
  true_set_seed(seed)
  seeds$start <- seed
  seeds$seeded <- FALSE
  seeds$untouched <- generator_state()
}

# Whether the generator has moved since the last call, with no seed set.
drew_without_seed <- function() {
  # rm(list = ls(all = TRUE)) removes the state too, and R would then take its seed from the clock.
  if (is.null(generator_state()) && !is.null(seeds$start)) start_generator(seeds$start + 1)
  state <- generator_state()
  # Code that sets a seed for itself may put the old state back.
  if (identical(state, seeds$untouched)) seeds$seeded <- FALSE
  moved <- isFALSE(seeds$seeded) && !identical(state, seeds$untouched)
  drew <- moved || isTRUE(seeds$drew)
  if (moved) seeds$untouched <- state
  seeds$drew <- FALSE
  drew
}

before_set_seed <- function(seed) {
  seeds$drew <- drew_without_seed() || is.null(seed)
  seeds$seeded <- TRUE
  if (is.null(seed) || is.null(seeds$offset)) return(seed)
  replaced(trunc(as.numeric(seed)[1]))
}

# A change of the generator's kind stirs its state, but draws nothing.
before_change_of_kind <- function() seeds$drew <- drew_without_seed()
after_change_of_kind <- function() if (isFALSE(seeds$seeded)) seeds$untouched <- generator_state()

# A saved workspace brings the generator's state with it, which is a seed like any other.
after_load <- function(names) {
  if (".Random.seed" %in% names) {
    seeds$seeded <- TRUE
    if (!is.null(seeds$offset)) true_set_seed(replaced(sum(as.numeric(generator_state())) %% SEED_RANGE))
  }
}

# Some packages draw as they load, if only to pick a greeting.
ignore_draws_of <- function(name) {
  original <- get(name, baseenv())
  rebind(name, place = baseenv(), function(...) {
    drew <- drew_without_seed()
    on.exit({
      drew_without_seed()
      seeds$drew <- drew
    })
    original(...)
  })
}

watch_seeds <- function() {
  for (name in c("loadNamespace", "attachNamespace")) ignore_draws_of(name)
  begin_with("set.seed", baseenv(), bquote(seed <- .(before_set_seed)(seed)))
  begin_with("RNGkind", baseenv(), bquote({
    .(before_change_of_kind)()
    on.exit(.(after_change_of_kind)())
  }))
  true_load <- base::load
  watched_load <- function(file, envir = parent.frame(), verbose = FALSE) {
    names <- true_load(file, envir, verbose)
    if (identical(envir, globalenv())) after_load(names)
    invisible(names)
  }
  rebind("load", watched_load, baseenv())
}

# Some functions take a seed for a generator that set.seed() does not reach, as ranger(seed = 1) does.
replace_seed_arguments <- function(packages) {
  for (package in setdiff(c(packages, OWN_GENERATORS), seeds$changed_packages)) {
    if (isNamespaceLoaded(package)) {
      replace_seed_arguments_of(package)
    } else {
      setHook(packageEvent(package, "onLoad"), function(name, path) replace_seed_arguments_of(name))
    }
  }
}

replace_seed_arguments_of <- function(package) {
  if (package %in% c("base", seeds$changed_packages)) return()
  seeds$changed_packages <- c(seeds$changed_packages, package)
  home <- asNamespace(package)
  methods <- getNamespaceInfo(home, "S3methods")[, 3]
  for (name in intersect(c(getNamespaceExports(home), unlist(methods)), names(home))) {
    found <- home[[name]]
    if (typeof(found) != "closure" || isS4(found)) next
    for (argument in intersect(names(formals(found)), SEED_ARGUMENTS)) {
      symbol <- as.name(argument)
      # A default that is a plain number is a seed too. Any other is left to be evaluated when it would be.
      applies <- if (is.numeric(formals(found)[[argument]])) TRUE else bquote(!missing(.(symbol)))
      begin_with(name, home, bquote(if (.(applies)) .(symbol) <- .(replaced)(.(symbol))))
    }
    if (package %in% OWN_GENERATORS && "params" %in% names(formals(found))) {
      begin_with(name, home, bquote(if (!missing(params)) params <- .(replaced_in_list)(params)))
    }
  }
}
