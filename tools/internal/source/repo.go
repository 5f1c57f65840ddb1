package source

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	bridge "sigs.k8s.io/kustomize/api/rules_krm_bridge"

	"rules_krm/tools/internal/tree"

	"rules_krm/tools/internal/lazy"
)

// A Repo is a git URL taken apart, as kustomize does it.
type Repo struct {
	// CloneURL and Ref are what origin annotations show.
	CloneURL, Ref string
	Subdir        string
	Submodules    bool
	// marked means that the URL says where the repository ends. If not, kustomize takes two elements of the path.
	marked bool
}

// ParseRepo returns the git repository that kustomize would take reference for, or nil.
func ParseRepo(reference string) *Repo {
	if len(reference) > len("git::") && strings.EqualFold(reference[:len("git::")], "git::") {
		reference = reference[len("git::"):]
	}
	spec, err := bridge.ParseRepoURL(reference)
	if err != nil {
		return nil
	}
	subdir, inside := tree.Root.Join(spec.KustRootPath)
	if !inside {
		return nil
	}
	location, _, _ := strings.Cut(reference, "?")
	marked := strings.Contains(location, spec.RepoPath+"//") || strings.HasSuffix(spec.RepoPath, ".git") || strings.Contains(spec.RepoPath, "_git/")
	return &Repo{CloneURL: spec.CloneSpec(), Ref: spec.Ref, Subdir: string(subdir), Submodules: spec.Submodules, marked: marked}
}

// An address is where a URL leads.
type address struct {
	host, path string
	// port is empty for the protocol's own.
	port  string
	isSSH bool
}

var (
	userAndScheme = lazy.Regexp(`^(\w+://)?([^/]+@)?`)
	defaultPorts  = map[string]string{"ssh": "22", "http": "80", "https": "443"}
)

func addressOf(url string) address {
	scheme, _, hasScheme := strings.Cut(url, "://")
	rest, _, _ := strings.Cut(userAndScheme().ReplaceAllString(url, ""), "?")
	if !hasScheme {
		scheme, rest = "ssh", strings.Replace(rest, ":", "/", 1)
	}
	host, rest, _ := strings.Cut(rest, "/")
	a := address{host: strings.ToLower(host), path: strings.TrimSuffix(strings.Trim(rest, "/"), ".git"), isSSH: scheme == "ssh"}
	if colon := strings.LastIndex(a.host, ":"); colon > strings.LastIndex(a.host, "]") {
		a.host, a.port = a.host[:colon], a.host[colon+1:]
	}
	if a.port == defaultPorts[scheme] {
		a.port = ""
	}
	return a
}

func (a address) String() string {
	if a.port != "" {
		return path.Join(a.host+":"+a.port, a.path)
	}
	return path.Join(a.host, a.path)
}

// IsMarked reports whether the URL says where the repository ends, which that of a file would not.
func (r *Repo) IsMarked() bool { return r.marked }

// Name identifies the repository whatever the protocol, the user and the ".git" suffix.
func (r *Repo) Name() string { return addressOf(r.CloneURL).String() }

// common returns the host and the path as they are for ssh and HTTP alike, on the services that spell those differently.
func (a address) common() []string {
	host, elements := a.host, strings.Split(a.path, "/")
	if a.isSSH {
		host = strings.TrimPrefix(strings.TrimPrefix(host, "altssh."), "ssh.")
	}
	organisation, isOldAzure := strings.CutSuffix(host, ".visualstudio.com")
	switch {
	case a.isSSH && elements[0] == "v3", !a.isSSH && elements[0] == "scm": // Azure DevOps, and Bitbucket Server.
		elements = elements[1:]
	case isOldAzure:
		elements = append([]string{organisation}, slices.DeleteFunc(elements, func(e string) bool { return e == "DefaultCollection" })...)
	}
	if isOldAzure {
		host = "dev.azure.com"
	}
	if marker := slices.Index(elements, "_git"); marker == 1 && len(elements) == 3 && host == "dev.azure.com" {
		elements[marker] = elements[2] // The project has the repository's name.
	} else if marker >= 0 {
		elements = slices.Delete(elements, marker, marker+1)
	}
	return append([]string{host}, elements...)
}

// A closeness says how well a declared repository fits the one that is asked for.
type closeness int

const (
	unrelated closeness = iota
	otherPort
	samePort
)

// closenessTo takes r as declared. Without a mark, its repository may end at any element of its path, as in a subgroup.
func (r *Repo) closenessTo(asked *Repo) closeness {
	own, other := addressOf(r.CloneURL), addressOf(asked.CloneURL)
	matches := slices.Equal(own.common(), other.common())
	if !r.marked && r.Subdir != "." {
		for element := range strings.SplitSeq(r.Subdir, "/") {
			own.path += "/" + element
			matches = matches || slices.Equal(own.common(), other.common())
		}
	}
	switch {
	case matches && own.port == other.port:
		return samePort
	// Two ports for one protocol are two servers.
	case matches && (own.isSSH != other.isSSH || own.port == "" || other.port == ""):
		return otherPort
	}
	return unrelated
}

// IsURL reports whether kustomize would go to the network for a reference that is no local file.
func IsURL(reference string) bool {
	return strings.Contains(reference, "://") || ParseRepo(reference) != nil
}

// SameRemote reports whether a kustomize_remote with the declared URL serves reference.
func SameRemote(declared, reference string) bool {
	a, b := ParseRepo(declared), ParseRepo(reference)
	if declared == reference || a == nil || b == nil {
		return declared == reference
	}
	return a.closenessTo(b) != unrelated && a.Ref == b.Ref && !NamesFile(declared) && !NamesFile(reference)
}

// NamesFile tells the URL of one manifest from that of a repository. Both parse as repositories.
func NamesFile(url string) bool {
	address, _, _ := strings.Cut(url, "?")
	_, afterScheme, isWeb := strings.Cut(address, "://")
	return isWeb && !strings.Contains(afterScheme, "//") && slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(address))
}

// NearestDeclaration takes URLs by their labels, and returns a line that names the one most like reference.
// It returns nothing if none has a host or an element of the path in common with it.
func NearestDeclaration(reference string, declared map[string]string) (line string) {
	words := func(url string) []string {
		return slices.DeleteFunc(addressOf(strings.Replace(url, ".git/", "/", 1)).common(), func(word string) bool { return word == "" })
	}
	wanted, most := words(reference), 0
	for _, label := range slices.Sorted(maps.Keys(declared)) {
		shared := slices.DeleteFunc(words(declared[label]), func(word string) bool { return !slices.Contains(wanted, word) })
		if len(shared) > most {
			most, line = len(shared), fmt.Sprintf("The nearest declaration is %s, for %s\n", label, declared[label])
		}
	}
	return line
}
