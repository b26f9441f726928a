# Turns files into the C array web_files.   usage: cmake -DOUTPUT=FILE.c "-DFILES=A;B" -P embed-web.cmake
set(entries "")
foreach(path IN LISTS FILES)
  get_filename_component(name "${path}" NAME)
  file(READ "${path}" digits HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" text "${digits}")
  string(APPEND entries "\t{ \"${name}\", \"${text}\" },\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"views/web/web_page.h\"\n\nconst struct web_file web_files[] = {\n${entries}\t{ 0 },\n};\n")
