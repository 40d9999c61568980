<project>
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>limits</groupId>
    <artifactId>parent</artifactId>
    <version>0</version>
  </parent>
  <artifactId>testng</artifactId>

  <dependencies>
    <dependency>
      <groupId>org.testng</groupId>
      <artifactId>testng</artifactId>
      <version>7.12.0</version>
    </dependency>
  </dependencies>

  <properties>
    <!-- Tests in Maven's own JVM would be out of an agent's sight. -->
    <forkCount>0</forkCount>
  </properties>

  <build>
    <plugins>
      <plugin>
        <groupId>org.jacoco</groupId>
        <artifactId>jacoco-maven-plugin</artifactId>
        <version>0.8.13</version>
        <executions>
          <execution>
            <id>agent</id>
            <goals><goal>prepare-agent</goal></goals>
          </execution>
          <!-- A floor that no unit reaches. -->
          <execution>
            <id>floor</id>
            <phase>test</phase>
            <goals><goal>check</goal></goals>
            <configuration>
              <rules><rule><limits><limit><minimum>1.0</minimum></limit></limits></rule></rules>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
