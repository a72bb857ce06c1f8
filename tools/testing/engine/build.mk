# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# These compile the engine several times over, which no boot of a guest should wait
# for. So each is a link to a script that builds the program and then runs it.

ENGINE_LINKS := $(addprefix $(OUT)/engine-,unit-test model-test fuzz-test bench)

all: $(ENGINE_LINKS)

$(ENGINE_LINKS):
	@mkdir -p $(@D)
	ln -sfr tools/testing/engine/run $@
