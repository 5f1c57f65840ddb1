package main

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v2"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/lockfile"
	"rules_krm/tools/internal/source"
	"rules_krm/tools/internal/tree"
)

const maxIndexSize = 128 << 20

// An index is the index.yaml of a chart repository.
type index struct {
	APIVersion string `yaml:"apiVersion"`
	Entries    map[string][]struct {
		Version, Digest string
		URLs            []string
	}
}

func (f *fetcher) index(ctx context.Context, repo *url.URL) (*index, error) {
	address := repo.JoinPath("index.yaml").String()
	return f.indexes.get(address, func() (*index, error) {
		got, err := f.get(ctx, address, maxIndexSize, nil)
		if err != nil {
			return nil, about(address, err)
		}
		var parsed index
		if yaml.Unmarshal(got.content, &parsed) != nil || parsed.APIVersion == "" {
			return nil, diag.Errorf("%s is not the index of a chart repository", address).WithCure("Check the chart's repo.")
		}
		return &parsed, nil
	})
}

func (f *fetcher) indexedChart(ctx context.Context, asked source.Chart) (entry lockfile.Chart, packed []byte, err error) {
	repo, err := url.Parse(asked.Repo)
	if err != nil {
		return entry, nil, diag.Errorf("its repo is not a valid URL").WithCure("Correct it.")
	}
	all, err := f.index(ctx, repo)
	if err != nil {
		return entry, nil, err
	}
	var versions []string
	for _, release := range all.Entries[asked.Name] {
		versions = append(versions, release.Version)
	}
	if len(versions) == 0 {
		return entry, nil, diag.Errorf("the repository's index has no chart of that name").WithCure("Check the chart's name and repo.")
	}
	if entry.Resolved, err = pickVersion(versions, asked); err != nil {
		return entry, nil, err
	}
	release := all.Entries[asked.Name][slices.Index(versions, entry.Resolved)]
	if len(release.URLs) > 0 && strings.HasPrefix(release.URLs[0], ociScheme) {
		asked.Version = entry.Resolved
		return f.registryChart(ctx, release.URLs[0], asked)
	}
	archive := archiveURL(repo, release.URLs)
	if archive == nil {
		return entry, nil, diag.Errorf("the repository's index has no usable URL for version %s", entry.Resolved).WithCure("Tell whoever publishes it.")
	}
	got, err := f.get(ctx, archive.String(), tree.MaxChartSize, asItIs())
	if err != nil {
		return entry, nil, about(archive.String(), err)
	}
	entry.URL = got.URL
	if digest := strings.TrimPrefix(strings.ToLower(release.Digest), "sha256:"); len(digest) == len(got.SHA256) && digest != got.SHA256 {
		return entry, nil, diag.Errorf("%s has the SHA-256 %s, but the repository's index says %s", entry.URL.URL, got.SHA256, digest).
			WithCure("Try again. If it stays so, use another version, or tell whoever publishes it.")
	}
	return entry, got.content, nil
}

// archiveURL returns nil unless the first of the index's URLs leads to a web server.
func archiveURL(repo *url.URL, urls []string) *url.URL {
	if len(urls) == 0 {
		return nil
	}
	given, err := url.Parse(urls[0])
	if err != nil {
		return nil
	}
	archive := repo.JoinPath("/").ResolveReference(given)
	if !given.IsAbs() {
		archive.RawQuery = repo.RawQuery // Helm does so.
	}
	if archive.User == nil && archive.Scheme == repo.Scheme && archive.Host == repo.Host {
		archive.User = repo.User
	}
	if !isWeb(archive.String()) {
		return nil
	}
	return archive
}
