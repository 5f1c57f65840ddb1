package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rules_krm/tools/dev/checkout"
	"rules_krm/tools/dev/gazellemain"
)

// tools are the programs that a release offers for download. Each has its name in DOWNLOADS.
var tools = []struct{ name, module, pkg string }{
	{"gazelle", ".", gazellemain.Module},
	{"lock", ".", "./tools/lock"},
	{"diff", ".", "./tools/diff"},
	{"kube", "tools/kube", "."},
}

const (
	downloadsFile = "rules/private/downloads.bzl"
	noDownloads   = "DOWNLOADS = {}"
)

const httpFileRule = `
# Bazel fetches each of these only when a target needs it.
http_file = use_repo_rule("@bazel_tools//tools/build_defs/repo:http.bzl", "http_file")
`

const httpFileCall = `
http_file(
    name = %q,
    downloaded_file_path = %q,
    executable = True,
    sha256 = "%x",
    urls = [%q],
)
`

func checkBaseURL(base string) error {
	parsed, err := url.Parse(base)
	switch {
	case base == "":
		return nil
	case err != nil || !slices.Contains([]string{"https", "http", "file"}, parsed.Scheme) || parsed.Opaque != "" || strings.ContainsAny(base, "?# "):
		return errors.New("-url takes the https, http or file URL of a directory, with no query, fragment or unescaped space")
	case parsed.User != nil:
		return errors.New("-url holds a credential, which the archive would publish. Take it out: Bazel reads .netrc")
	}
	return nil
}

// addDownloads writes each tool into dir, and records its URL and checksum in the archive.
func (b builder) addDownloads(base, version, dir string) error {
	const main = "./gazelle_main"
	if err := gazellemain.Write(filepath.Join(b.source.Dir, main), gazellemain.Kustomize); err != nil {
		return err
	}
	if _, err := checkout.Output(b.source.Go(nil, append([]string{"mod", "edit"}, gazellemain.EditFlags(main)...)...)); err != nil {
		return err
	}
	var module strings.Builder
	module.WriteString(b.contents["MODULE.bazel"].content + httpFileRule)
	labels := map[string]map[string]string{}
	for _, tool := range tools {
		labels[tool.name] = map[string]string{}
		for _, platform := range b.platforms {
			file := fmt.Sprintf("rules_krm-%s-%s-%s%s", version, tool.name, platform, platform.Suffix())
			program, err := b.within(tool.module).build(file, tool.pkg, platform)
			if err != nil {
				return err
			}
			if err := os.WriteFile(filepath.Join(dir, file), program, 0o755); err != nil {
				return err
			}
			repository := fmt.Sprintf("krm_%s_%s", tool.name, platform)
			fmt.Fprintf(&module, httpFileCall, repository, tool.name+platform.Suffix(), sha256.Sum256(program), base+"/"+file)
			labels[tool.name][platform.String()] = "@" + repository + "//file"
		}
	}
	before, after, found := strings.Cut(b.contents[downloadsFile].content, noDownloads)
	if !found {
		return fmt.Errorf("%s must have %s, for the tools to take its place", downloadsFile, noDownloads)
	}
	dict, err := json.MarshalIndent(labels, "", "    ")
	b.contents[downloadsFile] = entry{content: fmt.Sprintf("%sDOWNLOADS = %s%s", before, dict, after)}
	b.contents["MODULE.bazel"] = entry{content: module.String()}
	return err
}
