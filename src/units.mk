# Gathers the sources into a few large units, because small files would each compile the same
# headers and templates again. Each line of engine/units.txt names the folders of one unit.
# Makevars sets GPU_UNITS and includes this file. It must also set OBJECTS itself, since R looks
# for that line there.

ENGINE_UNITS = $(filter-out cuda,$(shell cat engine/units.txt))
# The code of each instruction set must stay apart from that of the others.
LONE_OBJECTS = $(patsubst %.cpp,%.o,$(wildcard engine/cpu/simd/*.cpp))
UNIT_OBJECTS = $(patsubst %,units/%.o,$(GPU_UNITS) bridge $(ENGINE_UNITS))

all: $(SHLIB)
$(info tenterhook: the build has $(words $(OBJECTS)) units)

sources_of_bridge = $(sort $(wildcard *.cpp bridge/*/*.cpp)) engine/engine.cpp
sources_of_absent = $(wildcard engine/*/absent/*.cpp)
sources_of_cuda = $(call sources_in,cuda+placement/probes)
sources_of_kernels = $(sort $(wildcard engine/cuda/kernels/*.cu)) engine/cuda/nvidia/sort.cu
sources_of_nvidia = $(sort $(wildcard engine/cuda/nvidia/*.cpp))
sources_in = $(foreach folder,$(subst +, ,$1),$(sort $(wildcard engine/$(folder)/*.cpp)))
sources_of = $(or $(sources_of_$1),$(call sources_in,$1))

# The compiler also lists these and the headers, but not on every platform.
$(foreach unit,$(UNIT_OBJECTS:units/%.o=%),$(eval units/$(unit).o: $(call sources_of,$(unit))))

# A unit is rewritten, and so compiled again, only when its list of sources has changed.
$(UNIT_OBJECTS:.o=.cpp): units/%.cpp: always
	@mkdir -p units
	@printf '#include "../%s"\n' unit-prelude.h $(call sources_of,$*) >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

clean:
	rm -rf units $(OBJECTS) $(OBJECTS:.o=.d) $(SHLIB)

.PHONY: all always clean
