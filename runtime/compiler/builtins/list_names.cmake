# Writes the names of the functions that HEADER declares to OUTPUT, as sorted C strings.
file(READ ${HEADER} text)
string(REGEX MATCHALL "__ovld[^(;]*\\(" declarations "${text}")
list(TRANSFORM declarations REPLACE ".*[^A-Za-z0-9_]([A-Za-z0-9_]+) *\\($" "\\1")
list(REMOVE_DUPLICATES declarations)
list(SORT declarations)
list(JOIN declarations "\",\n\"" names)
file(WRITE ${OUTPUT} "\"${names}\",\n")
