# The build stage runs on the builder's own platform and cross-compiles, so no emulation is needed.
# The default is for older builders, which leave BUILDPLATFORM unset.
# `make image` replaces it with a binary built on the host, and so needs to pull nothing.
FROM --platform=${BUILDPLATFORM:-linux/amd64} docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY fn fn
COPY pkg pkg
ARG TARGETOS TARGETARCH
ARG VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /krm-labels ./cmd/krm-labels

FROM scratch
ARG VERSION=dev
LABEL org.opencontainers.image.title="krm-labels" \
      org.opencontainers.image.description="Sets labels on Kubernetes manifests, with separate switches for selectors, templates and claim templates" \
      org.opencontainers.image.version="$VERSION"
# kustomize and kpt pass --user nobody, by name.
COPY cmd/krm-labels/passwd /etc/passwd
COPY --from=build /krm-labels /krm-labels
USER 65534:65534
ENTRYPOINT ["/krm-labels"]
