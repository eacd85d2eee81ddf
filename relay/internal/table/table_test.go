package table

import "testing"

func TestFormulasStayTextAndNumbersStayNumbers(t *testing.T) {
	for cell, want := range map[string]string{
		"=1+1": "'=1+1", "+A1": "'+A1", "-2+3": "'-2+3", "@SUM(A1)": "'@SUM(A1)", "\t=A1": "'\t=A1", "\x20=A1": "' =A1", "＝A1": "'＝A1",
		"-12": "-12", "-1.5e3": "-1.5e3", "+4%": "+4%", "-$3.50": "-$3.50", "-1,200": `"-1,200"`, "-": "-", "a=b": "a=b",
		"": `""`, "a\n\"b\"": "\"a\n\"\"b\"\"\"",
	} {
		if got := CSV([]string{"=Name"}, [][]string{{cell}}); got != "'=Name\n"+want+"\n" {
			t.Errorf("%q gave %q", cell, got)
		}
	}
}
