package gazelle

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bazelbuild/bazel-gazelle/config"
	"github.com/bazelbuild/bazel-gazelle/resolve"
	"github.com/bazelbuild/bazel-gazelle/rule"
	"github.com/bazelbuild/bazel-gazelle/walk"
	"sigs.k8s.io/kustomize/api/konfig"

	"rules_krm/tools/internal/references"
	"rules_krm/tools/internal/source"
	"rules_krm/tools/internal/tree"
)

// The directives. Each holds for its directory and those below.
const (
	renderDirective   = "kustomize_render"
	goldenDirective   = "kustomize_golden"
	validateDirective = "kustomize_validate"
)

// A repository is all that the scan found.
type repository struct {
	root     string
	rootFile *rule.File
	files    *tree.Tree
	walker   references.Walker
	// dirs holds the directories that are not excluded. order has them with parents first.
	dirs  map[tree.Path]*directory
	order []*directory

	lock         lock
	declarations []*declaration
	// readers lists, for each source file, the kustomizations that read it.
	readers map[tree.Path][]*kustomization
	// read lists the keys of readers by each directory above them.
	read map[tree.Path][]tree.Path
	// carriers holds the directories that are inputs, for the sake of files that have no label.
	carriers map[tree.Path]bool
	warned   map[string]bool
}

// A directory is one that gazelle can see.
type directory struct {
	repository *repository
	path       tree.Path
	walk.DirInfo
	settings
	config  *config.Config
	sources map[string]bool
	// ignored means that its BUILD file may not be written.
	ignored bool
	// isPackage means that it has a BUILD file, or gets one in this run.
	isPackage bool
	visited   bool
	// strayBuildFile is set if it has a BUILD file although it cannot be a package.
	strayBuildFile tree.Path

	kustomization *kustomization
	// scripts are the functions to declare here.
	scripts          []*declaration
	directoryTargets []directoryTarget
}

type settings struct {
	render     string
	golden     string
	updateOnly bool
	// kubeVersion is empty where builds get no validation.
	kubeVersion string
}

func scan(rootConfig *config.Config, rootFile *rule.File) *repository {
	r := &repository{
		root:     rootConfig.RepoRoot,
		rootFile: rootFile,
		files:    tree.OnDisk(rootConfig.RepoRoot),
		walker:   references.Walker{Resolver: source.Resolver{AnyFile: true}},
		dirs:     map[tree.Path]*directory{},
		lock:     readLock(rootConfig.RepoRoot),
		carriers: map[tree.Path]bool{},
		warned:   map[string]bool{},
		readers:  map[tree.Path][]*kustomization{},
		read:     map[tree.Path][]tree.Path{},
	}
	r.scanDir(tree.Root, rootConfig, settings{render: "default", golden: "off"})
	for _, dir := range r.order {
		r.indexDeclarations(dir)
	}
	for _, dir := range r.order {
		if dir.kustomization != nil {
			dir.kustomization.chooseTarget()
		}
	}
	for _, dir := range r.order {
		if dir.kustomization != nil && canBePackage(dir.path) {
			dir.kustomization.follow()
		}
	}
	r.joinBases()
	return r
}

func (r *repository) scanDir(p tree.Path, c *config.Config, inherited settings) {
	// Gazelle itself reports a directory or BUILD file that cannot be read.
	info, err := walk.GetDirInfo(packageName(p))
	if p == tree.Root {
		// For the root, gazelle hands out a second parse, and edits to that would be lost.
		info.File = r.rootFile
	}
	dir := &directory{repository: r, path: p, DirInfo: info, settings: inherited, config: c, sources: setOf(info.RegularFiles...), ignored: err != nil}
	if info.File != nil {
		if p != tree.Root {
			dir.config = c.Clone()
			(&config.CommonConfigurer{}).Configure(dir.config, packageName(p), info.File)
			(&resolve.Configurer{}).Configure(dir.config, packageName(p), info.File)
		}
		dir.readDirectives()
	}
	if langs := dir.config.Langs; info.File == nil && dir.updateOnly || len(langs) > 0 && !slices.Contains(langs, languageName) {
		dir.ignored = true
	}
	if !canBePackage(p) {
		if info.File != nil {
			dir.strayBuildFile = dir.buildFileName()
		}
		dir.File, dir.ignored = nil, true
	}
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if dir.kustomization == nil && (dir.sources[name] || slices.Contains(info.GenFiles, name)) {
			dir.kustomization = newKustomization(r, dir, name)
		}
	}
	dir.isPackage = p == tree.Root || dir.File != nil || err != nil && canBePackage(p) || dir.kustomization != nil && !dir.ignored
	r.dirs[p], r.order = dir, append(r.order, dir)
	for _, name := range info.Subdirs {
		r.scanDir(p.Child(name), dir.config, dir.settings)
	}
}

func (d *directory) readDirectives() {
	for _, directive := range d.File.Directives {
		switch key, value := directive.Key, directive.Value; {
		case key == "ignore":
			d.ignored = true
		case key == "generation_mode":
			d.updateOnly = value == "update_only"
		case key == renderDirective && slices.Contains([]string{"default", "all", "none"}, value):
			d.render = value
		case key == renderDirective:
			warnf("%s: gazelle:%s takes default, all or none, not %q", d.buildFileName(), key, value)
		case key == goldenDirective && slices.Contains([]string{"on", "roots", "off"}, value):
			d.golden = value
		case key == goldenDirective:
			warnf("%s: gazelle:%s takes roots, on or off, not %q", d.buildFileName(), key, value)
		case key == validateDirective && value == "off":
			d.kubeVersion = ""
		case key == validateDirective && slices.Contains(kubeVersions, value):
			d.kubeVersion = value
		case key == validateDirective:
			warnf("%s: gazelle:%s takes %s or off, not %q", d.buildFileName(), key, strings.Join(kubeVersions, ", "), value)
		}
	}
}

func (d *directory) buildFileName() tree.Path {
	if d.File == nil {
		return d.path.Child(d.config.DefaultBuildFileName())
	}
	return d.path.Child(filepath.Base(d.File.Path))
}

func (d *directory) rules() []*rule.Rule {
	if d.File == nil {
		return nil
	}
	return d.File.Rules
}

// kindOf returns the kind that a rule stands for, through map_kind and alias_kind.
func (d *directory) kindOf(r *rule.Rule) string {
	kind := r.Kind()
	if aliased, ok := d.config.AliasMap[kind]; ok {
		return aliased
	}
	for _, own := range ownKinds {
		mapped := own
		for range len(d.config.KindMap) {
			if mapped = d.config.KindMap[mapped].KindName; mapped == kind {
				return own
			}
		}
	}
	return kind
}

func (d *directory) ruleNamed(name string) *rule.Rule {
	if i := slices.IndexFunc(d.rules(), func(r *rule.Rule) bool { return r.Name() == name }); i >= 0 {
		return d.rules()[i]
	}
	return nil
}

// dirAt returns the directory at p, or the one that p is a link to. It returns nil for an excluded one.
func (r *repository) dirAt(p tree.Path) *directory {
	if dir, ok := r.dirs[p]; ok {
		return dir
	}
	if target, ok := tree.FollowLinks(r.root, p); ok {
		return r.dirs[target]
	}
	return nil
}

// owner returns the package that a file belongs to: its path as the file's has it, and its directory.
func (r *repository) owner(file tree.Path) (tree.Path, *directory) {
	for p := file.Dir(); ; p = p.Dir() {
		if dir := r.dirAt(p); dir != nil && dir.isPackage {
			return p, dir
		}
	}
}

// isSource reports whether gazelle may list a file that exists.
func (r *repository) isSource(file tree.Path) bool {
	dir := r.dirAt(file.Dir())
	return dir != nil && dir.sources[file.Base()]
}

func (r *repository) isGenerated(file tree.Path) bool {
	pkg, dir := r.owner(file)
	return slices.Contains(dir.GenFiles, file.RelativeTo(pkg))
}
