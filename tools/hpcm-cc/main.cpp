// hpcm-cc and hpcm-c++, which differ only in HPCM_LANGUAGE.
#include "wrapper/driver.h"

int main(int count, char **arguments) {
  return hpcm::wrapper::runWrapper(hpcm::command_line::Language::HPCM_LANGUAGE,
                                   {arguments + 1, arguments + count});
}
