# Wheels for other machines, made on x86-64 Linux. micromamba fetches the tools from conda-forge into .release.
RELEASE := $(CURDIR)/.release
MACHINES := x86_64 aarch64
OTHER_SYSTEMS := x86_64-pc-windows-msvc aarch64-apple-darwin
CREATE := micromamba create --yes --quiet --override-channels --channel conda-forge --prefix
OLD_GLIBC := $(RELEASE)/x86_64/x86_64-conda-linux-gnu/sysroot/lib64

.PHONY: wheels check-wheels check-systems

wheels check-systems: export PATH := $(RELEASE)/tools/bin:$(PATH)
wheels check-systems: export CARGO_TARGET_DIR := $(RELEASE)/target

# Zig's linker can link against any glibc's symbols.
wheels: .venv/.ready .release/tools/.ready
	$(BIN)/python -m pip install --quiet --group wheels
	rm -rf dist
	for machine in $(MACHINES); do \
		$(BIN)/maturin build --release --locked --zig --compatibility manylinux2014 \
			--target $$machine-unknown-linux-gnu --out dist || exit; \
	done
	$(BIN)/maturin sdist --out dist

check-wheels: .venv/.ready .release/x86_64/.ready .release/aarch64/.ready
	$(BIN)/python scripts/check_wheels.py

# These are only type-checked: linking them needs their makers' SDKs.
check-systems: .release/tools/.ready
	PYO3_NO_PYTHON=1 cargo check --locked --workspace $(OTHER_SYSTEMS:%=--target %)

.release/tools/.ready:
	$(CREATE) $(RELEASE)/tools rust=1.94.0 patchelf qemu-execve-aarch64 \
		$(addprefix rust-std-,aarch64-unknown-linux-gnu $(OTHER_SYSTEMS))
	touch $@

# A Python that loads CentOS 7's C library in place of this machine's.
.release/x86_64/.ready: .release/tools/.ready
	$(CREATE) $(RELEASE)/x86_64 python=3.11 libstdcxx sysroot_linux-64=2.17
	.release/tools/bin/patchelf --set-interpreter $(OLD_GLIBC)/ld-linux-x86-64.so.2 \
		--force-rpath --set-rpath $(OLD_GLIBC):$(RELEASE)/x86_64/lib .release/x86_64/bin/python3.11
	touch $@

.release/aarch64/.ready: .release/tools/.ready
	$(CREATE) $(RELEASE)/aarch64 --platform linux-aarch64 python=3.11 libstdcxx sysroot_linux-aarch64=2.17
	touch $@
