package golden

import (
	"rules_krm/tools/internal/compare"
	"rules_krm/tools/internal/junit"
)

func (t Test) writeJUnit(file string, results []compare.Result) error {
	cases := make([]junit.Case, len(results))
	for i, result := range results {
		if cases[i].Name = result.Subject; result.Differs() {
			cases[i].Failure = &junit.Outcome{Message: string(result.Verdict), Text: result.Diff + "\nTo accept it, run: " + t.updateCommand()}
		}
	}
	return junit.Write(file, t.Label, cases)
}
