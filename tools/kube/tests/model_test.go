package tests

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"rules_krm/tests/harness"
)

var histories = flag.Int("histories", 8, "how many random histories the model test tries")

const (
	stepsOfAHistory = 40
	thirdParty      = "the third party"
	keepWish        = "its keep annotation"
)

// modelEvents are what some run must say. A tool that refuses everything, or deletes nothing, loses nothing either.
var modelEvents = []string{"unchanged", "pruned ConfigMap", "taken over from", "nothing was changed", "took the inventory's lock"}

var modelNames = []string{"m0", "m1", "m2", "m3", "m4", "m5", "m6", "m7"}

// A model knows, from what users did and from exit statuses alone, which objects must not be lost.
type model struct {
	site
	random  *rand.Rand
	deploys [2]*modelDeploy
	// sharesInventory makes the second deploy a copied target.
	sharesInventory bool
	// claims has, for each object, those to whom it must not be lost, and the UID that each knows it by.
	claims  map[string]map[string]types.UID
	stalled []stalledRun
	history []string
	tally   map[string]int
}

type modelDeploy struct {
	site
	name string
	// builds has all that it has run with, the current one last.
	builds [][]string
}

type modelRun struct {
	deploy *modelDeploy
	build  []string
	adopts bool
}

type stalledRun struct {
	modelRun
	*stall
}

func TestNoHistoryLosesAnObject(t *testing.T) {
	t.Parallel()
	server := harness.StartCluster(t)
	tally := map[string]int{}
	for i := range *histories {
		t.Run(fmt.Sprintf("seed-%d-%d", *seed, i), func(t *testing.T) {
			m := newModel(newSite(t, server), rand.New(rand.NewPCG(*seed, uint64(i))), i%4 == 3)
			m.tally = tally
			for range stepsOfAHistory {
				m.step()
				m.check()
			}
			for len(m.stalled) > 0 {
				m.resume()
				m.check()
			}
		})
	}
	t.Log(tally)
	for _, event := range modelEvents {
		if tally[event] == 0 && !t.Failed() {
			t.Errorf("no run said %q", event)
		}
	}
}

func newModel(s site, random *rand.Rand, sharesInventory bool) *model {
	m := &model{site: s, random: random, sharesInventory: sharesInventory, claims: map[string]map[string]types.UID{}}
	s.createNamespace()
	for i, name := range []string{"a", "b"} {
		m.deploys[i] = &modelDeploy{site: s.named(name), name: name, builds: [][]string{modelNames[i*4 : i*4+3]}}
		if sharesInventory {
			m.deploys[i].site = m.deploys[i].with("inventory", s.namespace+"/a")
		}
	}
	for _, name := range modelNames {
		m.claims[name] = map[string]types.UID{}
	}
	return m
}

func (m *model) note(format string, args ...any) {
	m.history = append(m.history, fmt.Sprintf(format, args...))
}

func (m *model) live() map[string]types.UID {
	var list corev1.ConfigMapList
	harness.Must(m.t, json.Unmarshal([]byte(m.get("configmaps")), &list))
	uids := map[string]types.UID{}
	for _, item := range list.Items {
		uids[item.Name] = item.UID
	}
	return uids
}

func (m *model) check() {
	live := m.live()
	for _, name := range modelNames {
		for claimant, uid := range m.claims[name] {
			if live[name] != uid {
				m.t.Fatalf("%s is lost to %s, after:\n%s", name, claimant, strings.Join(m.history, "\n"))
			}
		}
	}
}

func (m *model) step() {
	deploy := m.deploys[m.random.IntN(2)]
	choice := m.random.IntN(20)
	switch {
	case choice < 6:
		m.apply(m.edit(deploy))
	case choice < 8:
		m.move(deploy)
	case choice < 10:
		m.overtake(deploy)
	case choice < 12:
		m.stall(m.edit(deploy))
	case choice < 16 && len(m.stalled) > 0:
		m.resume()
	default:
		m.interfere(modelNames[m.random.IntN(len(modelNames))])
	}
}

// overtake has a rollback overlap the run that it undoes.
func (m *model) overtake(deploy *modelDeploy) {
	earlier := slices.DeleteFunc(slices.Clone(modelNames), func(name string) bool { return m.claims[name][deploy.name] == "" })
	m.stall(modelRun{deploy: deploy, build: earlier[:len(earlier)/2]})
	m.apply(modelRun{deploy: deploy, build: earlier})
}

// edit gives a deploy its next build: a rollback, or one with some objects more or fewer.
func (m *model) edit(deploy *modelDeploy) modelRun {
	build := slices.Clone(deploy.builds[len(deploy.builds)-1])
	if len(deploy.builds) > 1 && m.random.IntN(3) == 0 {
		build = deploy.builds[len(deploy.builds)-2]
	} else {
		build = slices.DeleteFunc(build, func(string) bool { return m.random.IntN(2) == 0 })
		for _, name := range modelNames {
			// Most of what it adds is free, or few runs would get anywhere.
			odds := 3 + 12*len(m.claims[name])
			if !slices.Contains(build, name) && m.random.IntN(odds) == 0 {
				build = append(build, name)
			}
		}
	}
	return modelRun{deploy: deploy, build: build, adopts: m.random.IntN(8) == 0}
}

// move hands an object to the other deploy, in either order.
func (m *model) move(from *modelDeploy) {
	to := m.deploys[1-slices.Index(m.deploys[:], from)]
	build := from.builds[len(from.builds)-1]
	if len(build) == 0 {
		return
	}
	gaining := slices.Compact(slices.Sorted(slices.Values(slices.Concat(to.builds[len(to.builds)-1], build[:1]))))
	runs := []modelRun{{deploy: to, build: gaining, adopts: true}, {deploy: from, build: build[1:]}}
	if m.random.IntN(2) == 0 {
		m.stall(runs[1])
		m.apply(runs[0])
		return
	}
	m.apply(runs[0])
	m.check()
	m.apply(runs[1])
}

// begin returns the call of a run, and ends the claims that its user gives up or overrides with it.
func (m *model) begin(run modelRun) (call string, documents []string) {
	run.deploy.builds = append(run.deploy.builds, run.build)
	for _, name := range modelNames {
		if !slices.Contains(run.build, name) {
			delete(m.claims[name], run.deploy.name)
		}
	}
	m.override(run)
	run.deploy.letLockLapse()
	for _, name := range run.build {
		documents = append(documents, configMap(name, "a"))
	}
	if run.adopts {
		return "apply -allow-empty -adopt", documents
	}
	return "apply -allow-empty", documents
}

func (m *model) override(run modelRun) {
	if !run.adopts {
		return
	}
	for _, name := range modelNames {
		isInBuild := slices.Contains(run.build, name)
		maps.DeleteFunc(m.claims[name], func(claimant string, _ types.UID) bool {
			isOtherDeploy := claimant != run.deploy.name && claimant != thirdParty && claimant != keepWish
			return isInBuild && claimant == thirdParty || isOtherDeploy && (isInBuild || m.sharesInventory)
		})
	}
}

func (m *model) count(result harness.Result) {
	for _, event := range modelEvents {
		m.tally[event] += strings.Count(result.String(), event)
	}
}

func (m *model) apply(run modelRun) {
	call, documents := m.begin(run)
	result := harness.Run(m.t, run.deploy.command(call, documents...))
	m.note("%s: %s of %v: %s", run.deploy.name, call, run.build, result)
	m.count(result)
	if result.Code != 0 {
		return
	}
	live := m.live()
	for _, name := range run.build {
		if live[name] == "" {
			m.t.Fatalf("%s is not there, after:\n%s", name, strings.Join(m.history, "\n"))
		}
		m.claims[name][run.deploy.name] = live[name]
	}
}

// stall has a run hang at some request after its first write, or at its first deletion. One in three is killed there.
func (m *model) stall(run modelRun) {
	call, documents := m.begin(run)
	toPass, hasWritten := m.random.IntN(24), false
	stalled := run.deploy.stallAt(func(r *http.Request) bool {
		if !hasWritten {
			hasWritten = isWrite(r)
			return false
		}
		toPass--
		return toPass < 0 || r.Method == "DELETE"
	}, call, documents...)
	m.note("%s: %s of %v hangs", run.deploy.name, call, run.build)
	if m.random.IntN(3) == 0 {
		stalled.kill()
		m.note("and is killed")
	}
	m.stalled = append(m.stalled, stalledRun{run, stalled})
}

func (m *model) resume() {
	i := m.random.IntN(len(m.stalled))
	run := m.stalled[i]
	m.stalled = slices.Delete(m.stalled, i, i+1)
	// What it was told to adopt, it may adopt now.
	m.override(run.modelRun)
	result := run.resume()
	m.note("%s: the run of %v goes on: %s", run.deploy.name, run.build, result)
	m.count(result)
}

func (m *model) interfere(name string) {
	path := m.address("configmaps/" + name)
	claimant := thirdParty
	var got answer
	switch m.random.IntN(7) {
	case 0:
		got = m.call("PATCH", path+"?fieldManager=theirs", "application/apply-patch+yaml", m.fill(configMap(name, "a")))
	case 1:
		got = m.call("PATCH", path+"?fieldManager=kustomize-controller&force=true", "application/apply-patch+yaml", m.fill(configMap(name, "b")))
	case 2:
		got = m.call("POST", m.address("configmaps?fieldManager=kubectl-create"), "application/yaml", m.fill(configMap(name, "a")))
	case 3:
		claimant = keepWish
		got = m.call("PATCH", path, "application/merge-patch+json", `{"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}`)
	default:
		if m.claims[name][thirdParty]+m.claims[name][keepWish] != "" {
			m.note("the third party deletes %s: %d", name, m.call("DELETE", path, "", "").Code)
			clear(m.claims[name])
		}
		return
	}
	m.note("%s writes %s: %s", claimant, name, got)
	if got.Code < http.StatusMultipleChoices {
		m.claims[name][claimant] = m.live()[name]
	}
}
