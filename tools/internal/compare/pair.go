package compare

import "rules_krm/tools/internal/manifest"

// likenesses are what two documents must share to be one resource, from the strictest on.
var likenesses = []func(manifest.ID) manifest.ID{
	func(id manifest.ID) manifest.ID { return id },
	withoutVersion,
	func(id manifest.ID) manifest.ID {
		id.Name, _ = id.CutHash()
		return withoutVersion(id)
	},
}

func withoutVersion(id manifest.ID) manifest.ID {
	id.APIVersion = id.Group()
	return id
}

// pair returns the index of the predecessor of each document that has one, and the documents that are predecessors.
func pair(before, after []manifest.Document) (predecessors map[int]int, isPaired []bool) {
	predecessors, isPaired = map[int]int{}, make([]bool, len(before))
	for _, likeness := range likenesses {
		free := map[manifest.ID][]int{}
		for i, document := range before {
			if key := likeness(document.ID); !isPaired[i] {
				free[key] = append(free[key], i)
			}
		}
		for i, document := range after {
			key := likeness(document.ID)
			if _, isDone := predecessors[i]; !isDone && len(free[key]) > 0 {
				predecessors[i], isPaired[free[key][0]], free[key] = free[key][0], true, free[key][1:]
			}
		}
	}
	return predecessors, isPaired
}
