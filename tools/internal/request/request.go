// Package request reads what the rules ask of the runner.
//
// A request is a list of arguments "--name=JSON". JSON keeps users' text whole under a persistent
// worker, where a line break would split an argument.
package request

import (
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/tree"
)

// A File is an input: where it lies in its repository, and where Bazel keeps it.
type File struct {
	Path  tree.Path `json:"path"`
	Real  string    `json:"real"`
	IsDir bool      `json:"is_dir"`
}

// A Role says which rule declared a program.
type Role string

// The roles.
const (
	Function Role = "function"
	Plugin   Role = "plugin"
	Helm     Role = "helm"
)

// A Program is a krm_function, kustomize_plugin or kustomize_helm.
type Program struct {
	Role    Role      `json:"role"`
	Label   string    `json:"label"`
	Package tree.Path `json:"package"`

	// Carrier is the file beside which Bazel lays the program's runfiles, as a tree or a manifest.
	Carrier string `json:"carrier"`
	// Binary and the values of Tools are paths in those runfiles.
	Binary string            `json:"binary"`
	Tools  map[string]string `json:"tools"`
	// Script is the place of Binary in the tree, if it is a source file.
	Script tree.Path `json:"script"`

	Args         []string          `json:"args"`
	Env          map[string]string `json:"env"`
	RunInPackage bool              `json:"run_in_package"`
	Timeout      int               `json:"timeout"`
	// AbsolutePaths holds the runfile that each $(abspath LABEL) in Args and Env stands for.
	AbsolutePaths map[string]string `json:"absolute_paths"`
	EnvInherit    []string          `json:"env_inherit"`
	ConfigPaths   []string          `json:"config_paths"`
	Network       bool              `json:"network"`
	Sensitive     bool              `json:"sensitive"`

	Path  string `json:"path"`
	Image string `json:"image"`

	APIVersion string `json:"api_version"`
	Kind       string `json:"kind"`

	KubeVersion string   `json:"kube_version"`
	APIVersions []string `json:"api_versions"`
	// Fallback marks a Helm that runs only if the build has no other.
	Fallback bool `json:"fallback"`
}

// A Remote is a kustomize_remote, or an entry of the lock file.
type Remote struct {
	Label       string `json:"label"`
	URL         string `json:"url"`
	StripPrefix string `json:"strip_prefix"`
	Files       []File `json:"files"`
	// Entry is the name in the lock file. Files are then the entry's archives, or its one file.
	Entry string `json:"entry"`
}

// An Image is an entry of a kustomize_build's images.
type Image struct {
	Key   string `json:"key"`
	Label string `json:"label"`
	Files []File `json:"files"`
}

// An Allowance is the allow of one target, with the files and directories that are that target's own.
type Allowance struct {
	Names []string    `json:"names"`
	Paths []tree.Path `json:"paths"`
}

// An Overlay is the kustomization of a kustomize_overlay.
type Overlay struct {
	Label   string    `json:"label"`
	Package tree.Path `json:"package"`
	// Fields is a JSON object.
	Fields     string   `json:"fields"`
	Resources  []Listed `json:"resources"`
	Components []Listed `json:"components"`
	Patches    []Listed `json:"patches"`
	Allow      []string `json:"allow"`
}

// A Listed is a target that an overlay lists.
type Listed struct {
	Label string `json:"label"`
	// Root is that of a build or an overlay, and else empty.
	Root tree.Path `json:"root"`
	// Files are the target's own. IsLibrary means that they serve its kustomization, if it has one.
	Files     []tree.Path `json:"files"`
	IsLibrary bool        `json:"library"`
}

// A Build is all that one kustomize_build declares.
type Build struct {
	Label string
	// Root is the kustomization file, its directory, or the label of one of the Overlays.
	Root        tree.Path
	AnyFile     bool
	Files       []File
	Overlays    []Overlay
	Programs    []Program
	Remotes     []Remote
	Images      []Image
	Annotations map[string]string
	// Stamp is the file with the workspace status values that Annotations use, in a stamped build.
	Stamp string
	// Shell runs scripts on Windows.
	Shell  string
	Output string
	// Redacted and SecretsOutput are the further outputs of a sensitive build: the text of its golden, and its secrets.
	Redacted, SecretsOutput string
	// SecretsInputs are the secrets of the sensitive builds whose outputs are among the inputs.
	SecretsInputs []string
	// ProgramSecrets is the output that lists the Secrets that programs made.
	ProgramSecrets string
	// Releases is the output that has the Helm release of each resource.
	Releases   string
	Strict     bool
	Allowances []Allowance
	// Blame is the one output of a request for blame.
	Blame string
}

// A Move carries paths from a mounted target's own place to its mount point.
type Move struct {
	From tree.Path `json:"from"`
	To   string    `json:"to"`
}

// Moves are applied in order, innermost mount first.
type Moves []Move

func (moves Moves) apply(p tree.Path) (tree.Path, error) {
	p, inside := tree.Root.Join(string(p))
	for _, move := range moves {
		if inside {
			from, _ := tree.Root.Join(string(move.From))
			p, inside = tree.Root.Join(path.Join(move.To, p.RelativeTo(from)))
		}
	}
	if !inside {
		return "", diag.Errorf("an input would lie at %s, outside the repository", p).WithCure("Mount it deeper in the tree.")
	}
	return p, nil
}

// Parse reads a build's arguments. "--moves" holds for the files, programs and allowances that follow it.
func Parse(arguments []string) (*Build, error) {
	build := &Build{}
	var moves Moves
	single := map[string]any{
		"--label": &build.Label, "--root": &build.Root, "--any-file": &build.AnyFile, "--annotations": &build.Annotations,
		"--stamp": &build.Stamp, "--shell": &build.Shell, "--output": &build.Output, "--moves": &moves,
		"--redacted": &build.Redacted, "--secrets-output": &build.SecretsOutput, "--program-secrets": &build.ProgramSecrets,
		"--strict": &build.Strict, "--blame": &build.Blame, "--releases": &build.Releases,
	}
	for _, argument := range arguments {
		name, value, _ := strings.Cut(argument, "=")
		var err error
		switch name {
		case "--file":
			build.Files, err = appendJSON(build.Files, value, func(file *File) (err error) {
				file.Path, err = moves.apply(file.Path)
				return err
			})
		case "--program":
			build.Programs, err = appendJSON(build.Programs, value, moves.relocate)
		case "--allow":
			build.Allowances, err = appendJSON(build.Allowances, value, func(allowance *Allowance) (err error) {
				for i := 0; i < len(allowance.Paths) && err == nil; i++ {
					allowance.Paths[i], err = moves.apply(allowance.Paths[i])
				}
				return err
			})
		case "--overlay":
			build.Overlays, err = appendJSON(build.Overlays, value, nil)
		case "--remote":
			build.Remotes, err = appendJSON(build.Remotes, value, nil)
		case "--image":
			build.Images, err = appendJSON(build.Images, value, nil)
		case "--secrets-input":
			build.SecretsInputs, err = appendJSON(build.SecretsInputs, value, nil)
		default:
			if target, known := single[name]; known {
				err = json.Unmarshal([]byte(value), target)
			} else {
				err = fmt.Errorf("unknown argument %q", name)
			}
		}
		if err != nil {
			return build, err
		}
	}
	return build, nil
}

func (moves Moves) relocate(program *Program) (err error) {
	if program.Script != "" {
		if program.Script, err = moves.apply(program.Script); err != nil {
			return err
		}
	}
	program.Package, err = moves.apply(program.Package)
	return err
}

func appendJSON[T any](list []T, text string, adjust func(*T) error) ([]T, error) {
	var item T
	err := json.Unmarshal([]byte(text), &item)
	if err == nil && adjust != nil {
		err = adjust(&item)
	}
	return append(list, item), err
}
