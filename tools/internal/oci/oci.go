// Package oci uploads a bundle as an artifact that Flux and Argo CD read. The runner does not link it.
package oci

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	specs "github.com/opencontainers/image-spec/specs-go"
	spec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/errcode"
	"oras.land/oras-go/v2/registry/remote/retry"

	"rules_krm/tools/internal/bundle"
	"rules_krm/tools/internal/diag"
)

const formatAnnotation = "rules_krm.bundle.format"

// IsLoopback reports whether a registry's host, with or without a port, is this machine. Such a one speaks plain HTTP.
func IsLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return name == "localhost" || net.ParseIP(name).IsLoopback()
}

// A Destination is a tag in a registry.
type Destination struct{ repository *remote.Repository }

// Parse takes REGISTRY/REPOSITORY:TAG, and uses no network.
func Parse(reference string) (Destination, error) {
	const cure = "Write it as REGISTRY/REPOSITORY:TAG, such as registry.example.com/shop/fleet:v1."
	repository, err := remote.NewRepository(strings.TrimPrefix(reference, "oci://"))
	switch {
	case err != nil:
		return Destination{}, diag.Errorf("%q is no place in a registry", reference).WithCure(cure)
	case !strings.ContainsAny(repository.Reference.Registry, ".:") && repository.Reference.Registry != "localhost":
		return Destination{}, diag.Errorf("%q names no registry", reference).WithCure(cure)
	case repository.Reference.ValidateReferenceAsTag() != nil:
		return Destination{}, diag.Errorf("%q does not end in a tag", reference).WithCure(cure)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.ResponseHeaderTimeout = time.Minute
	repository.PlainHTTP = IsLoopback(repository.Reference.Registry)
	repository.Client = &auth.Client{Client: &http.Client{Transport: retry.NewTransport(transport)}, Cache: auth.NewCache(), Credential: dockerLogin}
	return Destination{repository}, nil
}

func dockerLogin(ctx context.Context, host string) (auth.Credential, error) {
	store, err := credentials.NewStoreFromDocker(credentials.StoreOptions{})
	if err != nil {
		return auth.EmptyCredential, err
	}
	return credentials.Credential(store)(ctx, host)
}

// Push returns the digest of the artifact, which depends only on the files.
func (d Destination) Push(ctx context.Context, files bundle.Files) (string, error) {
	digest, err := d.push(ctx, files)
	if err == nil {
		return digest, nil
	}
	failure := &diag.Error{Cause: "the bundle was not pushed to " + d.repository.Reference.String(), Detail: err.Error(), Cure: "Check the address and the network."}
	if answer, ok := errors.AsType[*errcode.ErrorResponse](err); errors.Is(err, auth.ErrBasicCredentialNotFound) ||
		ok && (answer.StatusCode == http.StatusUnauthorized || answer.StatusCode == http.StatusForbidden) {
		failure.Cure = "Log in as one who may write there, with: docker login " + d.repository.Reference.Registry
	}
	return "", failure
}

func (d Destination) push(ctx context.Context, files bundle.Files) (string, error) {
	archive, layer, err := pack(files)
	if err != nil {
		return "", err
	}
	// With the config of an image, every registry takes the artifact, and every tool for images reads it.
	config := fmt.Appendf(nil, `{"architecture":"unknown","os":"unknown","rootfs":{"type":"layers","diff_ids":["sha256:%x"]}}`, sha256.Sum256(archive))
	manifest := spec.Manifest{
		Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: spec.MediaTypeImageManifest,
		Config:      content.NewDescriptorFromBytes(spec.MediaTypeImageConfig, config),
		Layers:      []spec.Descriptor{content.NewDescriptorFromBytes(spec.MediaTypeImageLayerGzip, layer)},
		Annotations: map[string]string{formatAnnotation: bundle.Format},
	}
	ctx = auth.AppendRepositoryScope(ctx, d.repository.Reference, auth.ActionPull, auth.ActionPush)
	for mediaType, blob := range map[string][]byte{spec.MediaTypeImageConfig: config, spec.MediaTypeImageLayerGzip: layer} {
		if _, err := oras.PushBytes(ctx, d.repository, mediaType, blob); err != nil {
			return "", err
		}
	}
	text, err := json.Marshal(manifest)
	if err != nil {
		return "", err
	}
	pushed, err := oras.TagBytes(ctx, d.repository, manifest.MediaType, text, d.repository.Reference.Reference)
	return pushed.Digest.String(), err
}

// pack returns a tar file with no times or owners, plain and compressed.
func pack(files bundle.Files) (archive, layer []byte, err error) {
	headers := map[string]*tar.Header{}
	for name, text := range files {
		headers[name] = &tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: 0o644, Size: int64(len(text))}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			headers[dir+"/"] = &tar.Header{Typeflag: tar.TypeDir, Name: dir + "/", Mode: 0o755}
		}
	}
	var plain, compressed bytes.Buffer
	writer, compressor := tar.NewWriter(&plain), gzip.NewWriter(&compressed)
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if err := writer.WriteHeader(headers[name]); err != nil {
			return nil, nil, err
		}
		if _, err := writer.Write(files[name]); err != nil {
			return nil, nil, err
		}
	}
	if err = writer.Close(); err == nil {
		_, err = compressor.Write(plain.Bytes())
	}
	err = errors.Join(err, compressor.Close())
	return plain.Bytes(), compressed.Bytes(), err
}
