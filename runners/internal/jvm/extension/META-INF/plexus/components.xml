<!-- This takes the place of annotations, which Maven passes over in a class from a newer JDK. -->
<component-set>
  <components>
    <component>
      <role>org.apache.maven.AbstractMavenLifecycleParticipant</role>
      <role-hint>confrun</role-hint>
      <implementation>ConfrunExtension</implementation>
    </component>
  </components>
</component-set>
