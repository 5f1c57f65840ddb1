package repository

import "testing"

func TestEveryWayOfCloningGivesOnePath(t *testing.T) {
	for address, want := range map[string]string{
		"https://example.com/Team/Shop.git":             "team/shop",
		"https://user:token@example.com/team/shop/?a=b": "team/shop",
		"https://user:to/ken@example.com/team/shop":     "",
		"ssh://git@example.com:2222/team/shop.git":      "team/shop",
		"git@work-alias:team/shop.git":                  "team/shop",
		"file:///srv/shop":                              "",
		"/srv/shop":                                     "",
		"../shop":                                       "",
		`C:\src\shop`:                                   "",
	} {
		if got := remotePath(address); got != want {
			t.Errorf("%s gives %q, want %q", address, got, want)
		}
	}
}

func workspaceWith(commit, folder string, remotes ...string) *Workspace {
	return &Workspace{
		dir:         "/src",
		git:         func() gitFacts { return gitFacts{folder: folder, remotes: remotes} },
		firstCommit: func() string { return commit },
	}
}

func TestRelations(t *testing.T) {
	stored := Mark{Remote: "team/shop", Commit: "1"}
	for name, c := range map[string]struct {
		workspace *Workspace
		stored    Mark
		want      Relation
	}{
		"a shallow clone":             {workspaceWith("", "", "team/shop"), stored, Same},
		"a clone from the disk":       {workspaceWith("1", ""), stored, Same},
		"a fork with its upstream":    {workspaceWith("1", "", "me/shop", "team/shop"), stored, Same},
		"a rewritten history":         {workspaceWith("2", "", "team/shop"), stored, Same},
		"the same directory":          {workspaceWith("1", ""), workspaceWith("", "").Mark(), Same},
		"a clone under another name":  {workspaceWith("1", "", "team/cart"), stored, Unsure},
		"a shallow fork":              {workspaceWith("", "", "me/shop"), stored, Unsure},
		"a copy without git":          {workspaceWith("", ""), stored, Unsure},
		"another directory":           {workspaceWith("", ""), Mark{Checkout: "0"}, Unsure},
		"no mark":                     {workspaceWith("1", "", "team/shop"), Mark{}, Unsure},
		"another history":             {workspaceWith("2", "", "other/shop"), stored, Other},
		"a shallow clone of another":  {workspaceWith("", "", "team/cart"), stored, Other},
		"another workspace beside it": {workspaceWith("1", "cart", "team/shop"), stored, Other},
	} {
		if got := c.workspace.RelationTo(c.stored); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestAMarkComesBackWhole(t *testing.T) {
	mark := Mark{Remote: "team/a b&c", Commit: "1", Folder: "ü\n"}
	if got, err := Parse(mark.Encode()); got != mark || err != nil {
		t.Errorf("got %#v, %v", got, err)
	}
}
