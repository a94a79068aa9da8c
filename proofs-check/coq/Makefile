# Checks every proof. Needs Coq 8.16 with its standard library, and Flocq 4.1 for the proofs on
# rounding. `.ci/coq install` installs them.

SOURCES := $(wildcard *.v */*.v)
PATHS := -Q . Byzopt

all: $(SOURCES:.v=.vo)

%.vo: %.v
	coqc -q -noglob $(PATHS) $<

.depend: $(SOURCES)
	coqdep $(PATHS) $^ > $@

clean:
	rm -f $(foreach folder,. *,$(addprefix $(folder)/,*.vo *.vok *.vos *.glob .*.aux .*.cache)) .depend

.PHONY: all clean
.DELETE_ON_ERROR:

ifneq ($(MAKECMDGOALS),clean)
include .depend
endif
