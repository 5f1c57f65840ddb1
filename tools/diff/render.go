package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rules_krm/tools/internal/review"
)

// A product is what Bazel made of one build.
type product struct {
	// manifest is an OS path.
	manifest  string
	sensitive bool
	failure   string
}

// read returns nil for a nil product, which stands for a build that a side lacks.
func (p *product) read() (*review.Render, error) {
	switch {
	case p == nil:
		return nil, nil
	case p.failure != "":
		return &review.Render{Failure: p.failure}, nil
	}
	manifest, err := os.ReadFile(p.manifest)
	return &review.Render{Manifest: string(manifest), Sensitive: p.sensitive}, err
}

// render builds those overlays that the side has. failure says why Bazel built none.
func (s side) render(ctx context.Context, l listing, overlays []label) (products map[label]*product, failure string, err error) {
	products = map[label]*product{}
	var wanted []label
	var list strings.Builder
	for _, name := range overlays {
		if failure := l.failureOf(name); failure != "" {
			products[name] = &product{failure: failure}
		} else if l.targets[name].isBuild {
			wanted = append(wanted, name)
			list.WriteString(string(name) + "\n")
		}
	}
	if len(wanted) == 0 {
		return products, l.failure, nil
	}
	listFile, eventFile := filepath.Join(s.dir, "targets"), filepath.Join(s.dir, "events.json")
	for name, content := range map[string]string{listFile: list.String(), eventFile: ""} {
		if err := writeFile(name, []byte(content)); err != nil {
			return nil, "", err
		}
	}
	// A stamp differs between any two commits, so only a flag for this tool turns it on.
	result, err := s.run(ctx, "build", slices.Concat([]string{"--nostamp"}, s.flags, []string{
		"--target_pattern_file=" + listFile, "--keep_going", "--build_tag_filters=", "--skip_incompatible_explicit_targets",
		"--output_groups=default,redacted", "--remote_download_outputs=toplevel", "--experimental_convenience_symlinks=ignore",
		"--build_event_json_file=" + eventFile, "--nobuild_event_json_file_path_conversion", "--show_result=0", "--noverbose_failures",
	})...)
	if err != nil {
		return nil, "", err
	}
	events, err := readEvents(eventFile)
	if result.status != 0 && (result.status != buildFailed || len(events.targets) == 0) {
		events, failure, err = buildEvents{}, result.failure(), nil
	}
	for _, name := range wanted {
		products[name] = s.productOf(name, events, result)
	}
	return products, failure, err
}

// An event is the part of Bazel's build event protocol that tells the outputs of a target, or why it has none.
type event struct {
	ID              eventID
	Children        []eventID
	Aborted         struct{ Reason, Description string }
	NamedSetOfFiles struct {
		Files []struct {
			Name       string
			PathPrefix []string
		}
	}
	Completed struct {
		Success     bool
		OutputGroup []struct {
			Name     string
			FileSets []struct{ ID string }
		}
	}
	Action struct {
		Stderr        struct{ URI string }
		FailureDetail struct{ Message string }
	}
}

type eventID struct {
	TargetCompleted, TargetConfigured  struct{ Label, Aspect string }
	ConfiguredLabel, UnconfiguredLabel struct{ Label string }
	ActionCompleted                    struct{ PrimaryOutput string }
	NamedSet                           struct{ ID string }
}

type buildEvents struct {
	// targets has the last event of each target.
	targets map[label]event
	byID    map[eventID]event
}

func readEvents(name string) (buildEvents, error) {
	events := buildEvents{map[label]event{}, map[eventID]event{}}
	file, err := os.Open(name)
	if err != nil {
		return events, err
	}
	defer func() { _ = file.Close() }()
	for decoder := json.NewDecoder(file); ; {
		var e event
		if err := decoder.Decode(&e); err == io.EOF {
			return events, nil
		} else if err != nil {
			return events, fmt.Errorf("%s cannot be read: %w", name, err)
		}
		events.byID[e.ID] = e
		if id := cmp.Or(e.ID.TargetCompleted, e.ID.TargetConfigured); id.Label != "" && id.Aspect == "" {
			events.targets[labelOf(id.Label)] = e
		}
	}
}

// productOf returns nil for a build that is incompatible with the platform.
func (s side) productOf(name label, events buildEvents, result outcome) *product {
	last, p := events.targets[name], &product{}
	if last.Aborted.Reason == "SKIPPED" {
		return nil
	}
	for _, group := range last.Completed.OutputGroup {
		p.sensitive = p.sensitive || group.Name == "redacted"
		for _, set := range group.FileSets {
			for _, file := range events.byID[eventID{NamedSet: set}].NamedSetOfFiles.Files {
				if group.Name == "default" && last.Completed.Success {
					p.manifest = filepath.Join(s.outputBase(), "execroot", "_main", filepath.Join(file.PathPrefix...), file.Name)
				}
			}
		}
	}
	if p.manifest != "" {
		return p
	}
	var causes []string
	for _, child := range last.Children {
		cause := events.byID[child]
		if missing := child.UnconfiguredLabel.Label; missing != "" {
			causes = append(causes, result.firstErrorOf(labelOf(missing)))
		}
		// Without its own label, the same mistake in a base reads the same for every overlay.
		said := strings.TrimPrefix(contentOf(cause.Action.Stderr.URI), string(name)+": ")
		if said = s.tidy(cmp.Or(said, cause.Action.FailureDetail.Message, cause.Aborted.Description)); said != "" {
			causes = append(causes, said)
		}
	}
	known := strings.TrimSpace(strings.Join(slices.Compact(slices.Sorted(slices.Values(causes))), "\n"))
	p.failure = cmp.Or(known, result.firstErrorOf(name), result.failure())
	return p
}

// contentOf returns "" for a file that is not on this machine.
func contentOf(uri string) string {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" {
		return ""
	}
	name := parsed.Path
	if drive := strings.TrimPrefix(name, "/"); filepath.VolumeName(drive) != "" {
		name = drive
	}
	content, _ := os.ReadFile(name)
	return string(content)
}
