# Targets: controller, login, compute, compute-gpu, database, kube. The others build, test and lint the source.
ARG BASE_IMAGE=debian:trixie-slim

FROM ${BASE_IMAGE} AS base
COPY images/rootfs/usr/sbin/policy-rc.d /usr/sbin/
COPY images/add-packages /usr/local/sbin/

FROM base AS toolchain
RUN add-packages gcc libc6-dev make pkgconf \
	libcmocka-dev libcurl4-openssl-dev libjson-c-dev libmd-dev libmicrohttpd-dev libmunge-dev libseccomp-dev libyaml-dev \
	nettle-dev s6

FROM toolchain AS lint
RUN add-packages clang-format clang-tidy shellcheck

FROM toolchain AS build
WORKDIR /src
COPY Makefile ./
COPY supervisor supervisor
RUN make -j"$(nproc)" all syncer && install -D -s -t /syncer build/c/bin/slurm-init-syncer
COPY services services
COPY images/shell images/shell
COPY images/chart/files/oci.conf images/chart/files/
COPY docs/man docs/man
# The images have no bash-completion package, which would load the file by its name.
RUN make install PREFIX=/usr DESTDIR=/out && install -D -m 644 -t /out/etc /etc/bash.bashrc \
	&& echo '. /usr/share/bash-completion/completions/slurm-init' >>/out/etc/bash.bashrc

FROM toolchain AS packager
RUN add-packages dpkg-dev

FROM packager AS package
WORKDIR /src
COPY --from=build /src ./
COPY docs docs
COPY images/package images/package
RUN images/package/build "$(sed -n 's/^VERSION := //p' Makefile)" /deb

FROM build AS unit-tests
COPY tests/unit tests/unit
RUN make -j"$(nproc)" unit-programs
CMD ["make", "-s", "unit"]

# The users are made first, so that the packages keep these uids. Naming systemd-standalone-sysusers
# keeps systemd out.
FROM base AS runtime
ARG SSSD_PACKAGES="sssd-ldap libnss-sss libpam-sss"
RUN groupadd -g 400 munge && useradd -r -u 400 -g 400 -d /nonexistent -s /usr/sbin/nologin munge \
	&& groupadd -g 401 slurm && useradd -r -u 401 -g 401 -d /nonexistent -s /usr/sbin/nologin slurm \
	&& add-packages systemd-standalone-sysusers s6 munge slurm-client sackd inotify-tools procps \
		libcurl4t64 libjson-c5 libmd0 libmicrohttpd12t64 libnettle8t64 libnss-extrausers libseccomp2 libyaml-0-2 \
		$SSSD_PACKAGES libsasl2-modules ca-certificates
ENTRYPOINT ["slurm-init"]

# slapd, MariaDB, an ssh client, a package repository, an old slurmdbd and promtool, for the scenarios.
FROM runtime AS test-servers
COPY tests/servers/install /usr/local/sbin/install-test-servers
RUN install-test-servers
ENTRYPOINT []

# A Slurm image as anyone might make one, on which a scenario follows docs/guides/images.md.
FROM base AS plain-slurm
RUN apt-get -qq update && DEBIAN_FRONTEND=noninteractive \
	apt-get -qq install -y --no-install-recommends munge slurmctld slurmd slurm-client

FROM runtime AS controller
RUN groupadd -g 402 slurmrestd && useradd -r -u 402 -g 402 -d /nonexistent -s /usr/sbin/nologin slurmrestd \
	&& add-packages slurmctld slurmdbd slurmrestd slurm-wlm-jwt-plugin
COPY --from=build /out/ /
# runc before 1.1.8 gives a tmpfs the mode of the directory that it covers, whatever its options say.
RUN rm -rf /etc/munge /etc/slurm /etc/sssd && slurm-init setup && chmod 1777 /run
CMD ["run", "controller"]

FROM runtime AS interactive
RUN add-packages openssh-server sudo

FROM interactive AS login
COPY --from=build /out/ /
RUN rm -rf /etc/munge /etc/slurm /etc/sssd && slurm-init setup
CMD ["run", "login"]

FROM interactive AS node
RUN add-packages slurmd libpam-slurm-adopt crun
CMD ["run", "compute"]

FROM node AS compute
COPY --from=build /out/ /
RUN rm -rf /etc/munge /etc/slurm /etc/sssd && slurm-init setup

FROM node AS compute-gpu
COPY images/add-gpu-plugins /usr/local/sbin/
ARG NVML_PACKAGE=slurm-wlm-nvml-plugin
RUN add-gpu-plugins $NVML_PACKAGE
COPY --from=build /out/ /
RUN rm -rf /etc/munge /etc/slurm /etc/sssd && slurm-init setup

FROM build AS simulator
COPY tests/bench/simulate.c tests/bench/
RUN make build/c/simulate

# Both daemons, the peers that they are measured against, and simulated nodes.
FROM runtime AS bench
RUN add-packages slurmctld slurmd strace supervisor time
COPY --from=simulator /src/build/c/simulate /usr/local/bin/
COPY --from=build /out/ /
RUN rm -rf /etc/munge /etc/slurm /etc/sssd && slurm-init setup

# The accounting database of the chart and the Compose file.
FROM base AS database
RUN groupadd -g 403 mysql && useradd -r -u 403 -g 403 -d /nonexistent -s /usr/sbin/nologin mysql \
	&& add-packages mariadb-server \
	&& rm -rf /var/lib/mysql && install -d -o mysql -g mysql /var/lib/mysql
COPY images/database /usr/local/bin/
USER 403:403
ENTRYPOINT ["database"]

# The syncer, and what the chart's jobs run. No Slurm pod has kubectl or a token.
FROM base AS kube
RUN add-packages kubectl openssh-client libcurl4t64 libjson-c5 libmd0 libnettle8t64 \
	&& groupadd -g 404 kube && useradd -r -u 404 -g 404 -d /tmp -s /usr/sbin/nologin kube
COPY images/kube/ /usr/local/bin/
COPY --from=build /syncer/ /usr/local/bin/
USER 404:404
