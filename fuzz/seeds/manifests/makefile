include more
RUN ?= npm run
A += $(RUN) a
check test: build | dir
	@$(A) && $(MAKE) -C sub \
 lint
build: ; tsc
