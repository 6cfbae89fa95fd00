/* Reads from a compiled kernel how much memory it needs beside its registers. That takes no device. */
#include "backend/driver/rtc.h"

#include <elf.h>
#include <string.h>

/* A binary may come from the disk, so no offset in it is trusted. */
static bool read_at(const binary_t* binary, uint64_t offset, void* value, size_t size) {
  if (offset > binary->size || size > binary->size - offset) return false;
  memcpy(value, (const char*)binary->data + offset, size);
  return true;
}

static bool read_section(const binary_t* binary, const Elf64_Ehdr* file, unsigned index,
                         Elf64_Shdr* section) {
  return index < file->e_shnum &&
         read_at(binary, file->e_shoff + index * sizeof *section, section, sizeof *section);
}

static bool find_section(const binary_t* binary, const char* name, Elf64_Shdr* section) {
  Elf64_Ehdr file;
  Elf64_Shdr names;
  if (!read_at(binary, 0, &file, sizeof file) || memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 ||
      !read_section(binary, &file, file.e_shstrndx, &names))
    return false;
  char found[16];
  const size_t size = strlen(name) + 1;
  for (unsigned index = 0; read_section(binary, &file, index, section); index++)
    if (read_at(binary, names.sh_offset + section->sh_name, found, size) && memcmp(found, name, size) == 0)
      return true;
  return false;
}

/* A CUBIN lists attributes, one of which is the kernel's stack. PTX has none, since the driver compiles it.
 */
static uint32_t cubin_stack_bytes(const binary_t* binary) {
  enum { WITH_PAYLOAD = 4, LEAST_STACK_SIZE = 0x12 };
  Elf64_Shdr section;
  if (!find_section(binary, ".nv.info", &section)) return 0;
  struct {
    uint8_t format, attribute;
    uint16_t payload_bytes;
  } head;
  struct {
    uint32_t symbol, bytes;
  } stack;
  for (uint64_t at = 0;
       at < section.sh_size && read_at(binary, section.sh_offset + at, &head, sizeof head);) {
    at += sizeof head;
    if (head.attribute == LEAST_STACK_SIZE && read_at(binary, section.sh_offset + at, &stack, sizeof stack))
      return stack.bytes;
    if (head.format == WITH_PAYLOAD) at += head.payload_bytes;
  }
  return 0;
}

/* The only read-only data of our code objects is the kernel's descriptor, which begins with two sizes. */
static uint32_t code_object_private_bytes(const binary_t* binary) {
  enum { DESCRIPTOR_BYTES = 64 };
  Elf64_Shdr section;
  struct {
    uint32_t group_bytes, private_bytes;
  } descriptor;
  const bool found = find_section(binary, ".rodata", &section) && section.sh_size == DESCRIPTOR_BYTES &&
                     read_at(binary, section.sh_offset, &descriptor, sizeof descriptor);
  return found ? descriptor.private_bytes : 0;
}

status_t rtc_count_spills(void* context, const hardware_t* hardware, const binary_t* binary, const char* name,
                          size_t* bytes) {
  (void)context;
  (void)name;
  *bytes = hardware->dialect == DIALECT_CUDA ? cubin_stack_bytes(binary) : code_object_private_bytes(binary);
  return 0;
}
