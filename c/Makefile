# make install PREFIX=DIR              installs ddt.h, libddt.so and ddt.pc
# make install PREFIX=DIR MPICC=mpicc  also installs libddt-mpi.so, for that MPI library

PREFIX ?= /usr/local
BUILD ?= build
GO ?= go
CFLAGS ?= -O2 -g
WARNINGS = -Wall -Wextra -Wno-missing-field-initializers

prefix := $(abspath $(PREFIX))
build := $(abspath $(BUILD))
version := $(or $(shell git describe --tags --match 'v*' 2>/dev/null | sed 's/^v//'),0.0.0)
libraries := $(build)/libddt.so $(if $(MPICC),$(build)/libddt-mpi.so)

# Go knows what is out of date, and one MPICC may stand for another library than last time.
.PHONY: all install clean $(libraries)

all: $(libraries)

# Without asynchronous preemption, the runtime sends no signals to the host's threads.
$(build)/libddt.so:
	CGO_ENABLED=1 $(GO) build -buildmode=c-shared -buildvcs=false -o $@ -ldflags \
		"-X runtime.godebugDefault=asyncpreemptoff=1 \
		-extldflags '-Wl,-soname,libddt.so -Wl,--version-script=$(CURDIR)/libddt/exports.map'" ./libddt

# The wrapper only compiles. The shim is linked without MPI, so that it brings no library
# into a shell or a launcher, nor a second one into a program. call_kernel must stay a real call,
# across which no vector register is live, hence -fno-lto.
$(build)/libddt-mpi.so:
	mkdir -p $(build)/mpi
	cd $(build)/mpi && $(MPICC) -std=gnu11 -D_GNU_SOURCE -fPIC -fvisibility=hidden $(WARNINGS) $(CFLAGS) -fno-lto -c $(abspath $(wildcard mpi/*.c))
	$(CC) -shared -Wl,-soname,libddt-mpi.so -Wl,-z,defs,-z,now $(LDFLAGS) -o $@ $(patsubst %.c,$(build)/%.o,$(wildcard mpi/*.c)) -ldl -pthread

install: all
	install -d "$(DESTDIR)$(prefix)/include" "$(DESTDIR)$(prefix)/lib/pkgconfig"
	install -m 644 ddt.h "$(DESTDIR)$(prefix)/include"
	install -m 755 $(libraries) "$(DESTDIR)$(prefix)/lib"
	sed -e 's|@PREFIX@|$(prefix)|' -e 's|@VERSION@|$(version)|' ddt.pc.in >"$(DESTDIR)$(prefix)/lib/pkgconfig/ddt.pc"

clean:
	rm -rf $(build)
