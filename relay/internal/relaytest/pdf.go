package relaytest

import (
	"bytes"
	"fmt"
)

// PDF makes a file with a page for each content stream, in which /F1 is Helvetica. Trailer has further entries for the file's trailer.
func PDF(trailer string, contents ...string) []byte {
	objects, kids := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"}, ""
	for _, content := range contents {
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F1 3 0 R>>>>/Contents %d 0 R>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Kids[%s]/Count %d>>", kids, len(contents))
	file, offsets := bytes.NewBufferString("%PDF-1.4\n"), ""
	for i, object := range objects {
		offsets += fmt.Sprintf("%010d 00000 n \n", file.Len())
		fmt.Fprintf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	fmt.Fprintf(file, "xref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[1]d/Root 1 0 R%[3]s>>\nstartxref\n%d\n%%%%EOF\n",
		len(objects)+1, offsets, trailer, file.Len())
	return file.Bytes()
}

// PDFText is a content stream that shows one line.
func PDFText(line string) string { return "BT /F1 4 Tf 20 700 Td (" + line + ") Tj ET" }
