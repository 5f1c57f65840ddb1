package reslist

import (
	"fmt"
	"testing"
)

func TestTheMergesThatAreKnownBeforehandAreKustomizes(t *testing.T) {
	for pair, want := range NewConfigs().merged {
		got, err := pair[0].DeepCopy().Merge(pair[1].DeepCopy())
		if err != nil || fmt.Sprint(*got) != fmt.Sprint(*want) {
			t.Errorf("got %v, %v\nwant %v", got, err, want)
		}
	}
}
