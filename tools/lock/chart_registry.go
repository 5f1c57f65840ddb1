package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	spec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/lockfile"
	"rules_krm/tools/internal/oci"
	"rules_krm/tools/internal/source"
	"rules_krm/tools/internal/tree"
)

// chartLayers are the media types that Helm takes for a chart.
var chartLayers = []string{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"}

// A session is the requests for one chart of a registry.
type session struct {
	*remote.Repository
	base http.RoundTripper
	// challenge is how the registry last asked for a token. A build will ask in the same way.
	challenge string
	// loginErr is why Docker's config gave no login. It matters only if the registry wants one.
	loginErr error
}

func (s *session) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.base.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusUnauthorized && request.URL.Host == s.Reference.Host() {
		if header := response.Header.Get("WWW-Authenticate"); strings.HasPrefix(strings.ToLower(header), "bearer ") {
			s.challenge = header
		}
	}
	return response, err
}

func hostname(host string) string { return (&url.URL{Host: host}).Hostname() }

func (s *session) login(ctx context.Context, host string) (auth.Credential, error) {
	var found auth.Credential
	store, err := credentials.NewStoreFromDocker(credentials.StoreOptions{})
	if s.loginErr = err; err == nil {
		found, s.loginErr = credentials.Credential(store)(ctx, host)
	}
	if found != auth.EmptyCredential {
		return found, nil
	}
	user, err := netrcLogin(hostname(host))
	password, _ := user.Password()
	return auth.Credential{Username: user.Username(), Password: password}, err
}

// registryChart takes the oci:// URL of a chart, with or without a tag.
func (f *fetcher) registryChart(ctx context.Context, address string, asked source.Chart) (entry lockfile.Chart, packed []byte, err error) {
	repository, err := remote.NewRepository(strings.TrimPrefix(source.WithoutUser(address), ociScheme))
	if err != nil {
		return entry, nil, diag.Errorf("%v", err).WithCure("Check the chart's name and repo.")
	}
	s := &session{Repository: repository, base: f.client.Transport}
	s.PlainHTTP = oci.IsLoopback(s.Reference.Host())
	s.Client = &auth.Client{Client: &http.Client{Transport: s}, Cache: auth.NewCache(), Credential: s.login}
	if entry, packed, err = s.pull(ctx, asked); err == nil {
		return entry, packed, nil
	}
	const place = "Docker's config, with docker login"
	answer, isAnswer := errors.AsType[*errcode.ErrorResponse](err)
	var refused statusError
	switch {
	case errors.As(err, new(*diag.Error)):
		return entry, nil, err
	case isAnswer:
		if refused = refusal(answer.StatusCode, "", place); len(answer.Errors) > 0 {
			refused.problem.Detail = answer.Errors.Error()
		}
	case errors.Is(err, errdef.ErrNotFound):
		refused = refusal(http.StatusNotFound, "", place)
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		refused = refusal(http.StatusUnauthorized, "", place)
	default:
		return entry, nil, f.unreachable(ctx, err)
	}
	if s.loginErr != nil {
		refused.problem.Cure += fmt.Sprintf("\nThat config gave no login: %v", s.loginErr)
	}
	return entry, nil, refused
}

func (s *session) pull(ctx context.Context, asked source.Chart) (entry lockfile.Chart, packed []byte, err error) {
	if entry.Resolved, err = s.version(ctx, asked); err != nil {
		return entry, nil, err
	}
	tag := s.Reference.Reference
	if tag == "" {
		tag = strings.ReplaceAll(entry.Resolved, "+", "_") // A tag cannot hold a plus.
	}
	_, text, err := oras.FetchBytes(ctx, s.Repository, tag, oras.DefaultFetchBytesOptions)
	if err != nil {
		return entry, nil, err
	}
	var manifest spec.Manifest
	err = json.Unmarshal(text, &manifest)
	i := slices.IndexFunc(manifest.Layers, func(layer spec.Descriptor) bool { return slices.Contains(chartLayers, layer.MediaType) })
	if err != nil || i < 0 {
		return entry, nil, diag.Errorf("the tag %s is not a Helm chart", tag).WithCure("Check the chart's name and repo.")
	}
	layer := manifest.Layers[i]
	if layer.Size > tree.MaxChartSize {
		return entry, nil, tooLarge(tree.MaxChartSize)
	}
	if packed, err = content.FetchAll(ctx, s.Blobs(), layer); err != nil {
		return entry, nil, err
	}
	blob := url.URL{Scheme: "https", Host: s.Reference.Host(), Path: "/v2/" + s.Reference.Repository + "/blobs/" + layer.Digest.String()}
	if s.PlainHTTP {
		blob.Scheme = "http"
	}
	entry.URL.URL, entry.Registry, entry.TokenURL = blob.String(), s.Reference.Registry, s.tokenURL()
	return entry, packed, nil
}

// version lists the tags only for a range, as Helm does.
func (s *session) version(ctx context.Context, asked source.Chart) (string, error) {
	if _, err := semver.NewVersion(asked.Version); err == nil || s.Reference.Reference != "" {
		return asked.Version, nil
	}
	tags, err := registry.Tags(ctx, s.Repository)
	if err != nil {
		return "", err
	}
	var versions []string
	for _, tag := range tags {
		if version, err := semver.StrictNewVersion(strings.ReplaceAll(tag, "_", "+")); err == nil {
			versions = append(versions, version.Original())
		}
	}
	return pickVersion(versions, asked)
}

var challengeField = regexp.MustCompile(`(\w+)=(?:"([^"]*)"|([^",\s]*))`)

func (s *session) tokenURL() string {
	fields := map[string]string{}
	for _, match := range challengeField.FindAllStringSubmatch(s.challenge, -1) {
		fields[strings.ToLower(match[1])] = match[2] + match[3]
	}
	realm, err := url.Parse(fields["realm"])
	if err != nil || realm.Host == "" {
		return ""
	}
	query := realm.Query()
	if query.Set("scope", auth.ScopeRepository(s.Reference.Repository, auth.ActionPull)); fields["service"] != "" {
		query.Set("service", fields["service"])
	}
	realm.User, realm.RawQuery = nil, query.Encode()
	return realm.String()
}
