# Images as sites make their own, with nothing of slurm-init's in them.
ARG BASE_IMAGE=debian:trixie-slim
ARG DEBIAN_11=debian:bullseye-slim
ARG DEBIAN_12=debian:bookworm-slim

FROM ${BASE_IMAGE} AS sources
COPY images/add-sources /usr/local/sbin/
RUN add-sources slurm-wlm

FROM ${DEBIAN_12} AS debian-12
COPY images/rootfs/usr/sbin/policy-rc.d /usr/sbin/
COPY images/add-packages /usr/local/sbin/

FROM debian-12 AS slurm-compiler
RUN add-packages autoconf automake gcc g++ libc6-dev libtool make pkgconf python3 libjson-c-dev libjwt-dev libmunge-dev libpam0g-dev
COPY --from=sources /sources/slurm-wlm /src
WORKDIR /src
# As SchedMD's RPM spec does, this deletes auth/none and cred/none.
RUN mkdir -p /opt/slurm-24.11/lib/security \
	&& ./configure -q --prefix=/opt/slurm-24.11 --disable-sview --disable-slurmrestd --disable-dependency-tracking \
		--with-pam_dir=/opt/slurm-24.11/lib/security CFLAGS=-O0 --disable-debug --disable-optimizations \
	&& make -s -j"$(nproc)" -C src install >/dev/null \
	&& make -s -C contribs/pam_slurm_adopt install >/dev/null \
	&& rm /opt/slurm-24.11/lib/slurm/auth_none.* /opt/slurm-24.11/lib/slurm/cred_none.* \
	&& find /opt/slurm-24.11 -name '*.a' -delete

# Slurm under /opt and not on the PATH, with no user slurm, and an s6 that is too old for slurm-init.
FROM debian-12 AS site-opt
RUN add-packages libjson-c5 libjwt0 munge openssh-server procps s6
COPY --from=slurm-compiler /opt /opt

# Debian 12's own Slurm, 22.05.
FROM debian-12 AS site-old-slurm
RUN add-packages munge slurm-client slurmctld

# The oldest glibc, with no Slurm. It has dnf and a repository for it, and users in a database that only NSS reads.
FROM ${DEBIAN_11} AS site-old-libc
COPY images/add-packages images/freeze-debian-11 /usr/local/sbin/
RUN freeze-debian-11 && add-packages createrepo-c dnf libnss-db make procps rpm
COPY tests/sites/fill-old-libc /usr/local/sbin/
RUN fill-old-libc

# Debian 12's runc, 1.1.5, for the docker suite.
FROM debian-12 AS site-old-runc
RUN add-packages runc
