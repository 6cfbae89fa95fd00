add_library(dbcsr devices.c)
target_link_libraries(dbcsr PRIVATE m)

install(TARGETS dbcsr EXPORT targets DESTINATION lib)
install(EXPORT targets FILE DBCSRConfig.cmake NAMESPACE DBCSR:: DESTINATION lib/cmake/dbcsr)
