# The bundle: slurm-init with its libraries and its own s6, for any image with glibc 2.31 or later.
# It is compiled on Debian 11, which has that glibc.
ARG BASE_IMAGE=debian:trixie-slim
ARG DEBIAN_11=debian:bullseye-slim

# Debian 11 gets no more security updates, so s6 and the libraries come from the sources of Debian 13.
FROM ${BASE_IMAGE} AS sources
COPY images/add-sources /usr/local/sbin/
RUN add-sources skalibs s6 curl json-c libmd libmicrohttpd libseccomp libyaml munge nettle \
	&& cd /tmp && apt-get -qq download linux-libc-dev && dpkg -x linux-libc-dev_*.deb /sources/linux

FROM ${DEBIAN_11} AS libraries
COPY images/add-packages images/freeze-debian-11 /usr/local/sbin/
RUN freeze-debian-11 \
	&& add-packages autoconf automake cmake gcc gperf libc6-dev libnss-extrausers libssl-dev libtool make pkg-config
COPY --from=sources /sources /sources
RUN rm -r /usr/include/linux /usr/include/asm-generic /usr/include/*-linux-*/asm && cp -a /sources/linux/usr /
COPY images/bundle/compile /usr/local/sbin/
RUN compile skalibs s6
RUN compile json-c libmd libseccomp libyaml
RUN compile munge nettle
RUN compile libmicrohttpd
RUN compile curl
RUN install -m 644 -t /out/usr/lib/slurm-init /usr/lib/libnss_extrausers.so.2 \
	&& cp /usr/share/doc/libnss-extrausers/copyright /out/usr/share/doc/slurm-init/licenses/libnss-extrausers

FROM libraries AS compiled
WORKDIR /src
COPY Makefile ./
COPY supervisor supervisor
RUN make -j"$(nproc)" LINKING='-pie -Wl,-z,relro,-z,now,--as-needed -L/static/lib' LDLIBS='-lanl -ldl -lpthread -lrt' \
	CPPFLAGS='-isystem /static/include -Isupervisor/compat -include supervisor/compat/glibc.h \
		-DS6_SVSCAN=\"/usr/lib/slurm-init/s6/s6-svscan\"'
COPY services services
COPY images/shell images/shell
COPY images/chart/files/oci.conf images/chart/files/
COPY docs/man docs/man
RUN make install PREFIX=/usr DESTDIR=/out

FROM scratch AS bundle
COPY --from=compiled /out/ /
